#include "labels/slf_lines.hpp"

#include "text/parse_number.hpp"
#include "text/spellings.hpp"

namespace visemic::labels {
namespace {

// Takes a field's value and the blanks after it.
std::optional<double> take_value(std::string_view& text, char letter, Spellings& spellings) {
  if (!take_byte(text, letter) || !take_byte(text, '=')) return {};
  const std::string_view value = take_word(text);
  while (take_byte(text, ' ') || take_byte(text, '\t')) continue;
  if (letter != 'W' && letter != 'd') return number_in(value);
  if (value.empty() || value.back() == '\\') return {};
  return spellings.id(value) + 1;
}

}  // namespace

std::optional<SlfLines> read_usual_lines(std::string_view text, std::string_view letters,
                                         size_t count) {
  if (letters.empty() || count > text.size()) return {};
  std::vector<std::vector<double>> columns(letters.size() - 1);
  Spellings spellings;
  for (size_t line = 0; line < count; ++line) {
    if (take_value(text, letters[0], spellings) != line) return {};
    for (size_t field = 1; field < letters.size(); ++field) {
      const bool is_needed = letters[field] == 'S' || letters[field] == 'E';
      if (!is_needed && !text.starts_with(letters[field])) continue;
      const auto value = take_value(text, letters[field], spellings);
      if (!value) return {};
      columns[field - 1].resize(count);
      columns[field - 1][line] = *value;
    }
    if (!take_byte(text, '\n')) return {};
  }
  if (!trimmed(text).empty()) return {};
  return SlfLines{std::move(columns), std::move(spellings.all)};
}

}  // namespace visemic::labels
