#include "labels/slf_lines.hpp"

#include "text/parse_number.hpp"
#include "text/spellings.hpp"

namespace visemic::labels {
namespace {

// Takes a field's value and the blanks after it. Gives NaN if it is not there or is unusual.
double take_value(std::string_view& text, char letter, Spellings& spellings) {
  if (!take_byte(text, letter) || !take_byte(text, '=')) return NAN;
  double value = NAN;
  if (letter == 'W' || letter == 'd') {
    const std::string_view word = take_word(text);
    if (!word.empty() && word.back() != '\\') value = spellings.id(word) + 1;
  } else if (letter < 'a') {
    if (const int64_t whole = take_whole(text); whole >= 0) value = whole;
  } else {
    value = take_decimal(text).value_or(NAN);
  }
  if (text.empty() || !is_space(text[0])) return NAN;
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  return value;
}

}  // namespace

[[gnu::flatten]] std::optional<SlfLines> read_usual_lines(std::string_view text,
                                                          std::string_view letters, size_t count) {
  if (letters.empty() || count > text.size()) return {};
  std::vector<std::vector<double>> columns(letters.size() - 1);
  Spellings spellings;
  for (size_t line = 0; line < count; ++line) {
    if (take_value(text, letters[0], spellings) != line) return {};
    for (size_t field = 1; field < letters.size(); ++field) {
      const bool is_needed = letters[field] == 'S' || letters[field] == 'E';
      if (!is_needed && !text.starts_with(letters[field])) continue;
      const double value = take_value(text, letters[field], spellings);
      if (!std::isfinite(value)) return {};
      if (columns[field - 1].empty()) columns[field - 1].resize(count);
      columns[field - 1][line] = value;
    }
    if (!take_byte(text, '\n')) return {};
  }
  if (!trimmed(text).empty()) return {};
  return SlfLines{std::move(columns), std::move(spellings.all)};
}

}  // namespace visemic::labels
