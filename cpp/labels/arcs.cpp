#include "labels/arcs.hpp"

#include "text/parse_number.hpp"

namespace visemic::labels {
namespace {

// Takes `name=number` and the blanks after it.
std::optional<double> take_value(std::string_view& text, char name) {
  if (!take_byte(text, name) || !take_byte(text, '=')) return {};
  const auto value = number_in(take_word(text));
  while (take_byte(text, ' ') || take_byte(text, '\t')) continue;
  return value;
}

}  // namespace

Arcs read_usual_arcs(std::string_view text, int32_t nodes) {
  Arcs arcs;
  const size_t lines = count_lines(text) + 1;
  arcs.sources.reserve(lines), arcs.targets.reserve(lines), arcs.scores.reserve(lines);
  while (!text.empty()) {
    if (take_value(text, 'J') != std::ssize(arcs.scores)) return {};
    for (const auto& [name, ends] : {std::pair{'S', &arcs.sources}, {'E', &arcs.targets}}) {
      const double node = take_value(text, name).value_or(-1);
      if (node < 0 || node >= nodes || node != static_cast<int32_t>(node)) return {};
      ends->push_back(static_cast<int32_t>(node));
    }
    const auto score = text.starts_with('l') ? take_value(text, 'l') : 0.0;
    if (!score || !take_byte(text, '\n')) return {};
    arcs.scores.push_back(*score);
  }
  return arcs;
}

}  // namespace visemic::labels
