#include "labels/text.hpp"

#include <cmath>
#include <optional>
#include <utility>

#include "text/parse_number.hpp"
#include "text/printer.hpp"
#include "text/quoting.hpp"
#include "text/spellings.hpp"

namespace visemic::labels {
namespace {

// No real transcription is over within a millisecond, so smaller decimal times are seconds.
constexpr double kLongestInSeconds = 1e4;
constexpr double kUnitsPerSecond = 1e7;
constexpr double kLatestTime = 1e17;

// Whether a would-be name, where a time can stand, is certainly a time that is not a number:
// `2.000.000`, `0,5` beside another time, or a whole row such as `0;100;sil`.
bool is_misspelt_time(std::string_view field, std::string_view rest, bool follows_a_time) {
  constexpr std::string_view kTimeBytes = "0123456789.,;", kSeparators = ",;";
  if (!is_digit(field[0])) return false;
  if (const size_t name = field.find_first_not_of(kTimeBytes); name != field.npos) {
    const size_t last = field.substr(0, name).find_last_of(kSeparators);
    return field.substr(name).starts_with("\u00a0") ||
           (last == name - 1 && field.find_first_of(kSeparators) < last);
  }
  const auto next = take_raw_field(rest);
  if (next.empty() || (number_in(next) && trimmed(rest).empty())) return false;
  return follows_a_time || field.find_first_of(kSeparators) == field.npos ||
         next.find_first_not_of(kTimeBytes) == next.npos;
}

// Whether a row starts with two numbers in quotes, which HTK takes for times.
bool has_quoted_times(std::string_view line) {
  const auto is_quoted_number = [](std::string_view field) {
    return field.size() > 2 && is_quote(field[0]) && field.back() == field[0] &&
           number_in(field.substr(1, field.size() - 2));
  };
  return is_quote(line[0]) && is_quoted_number(take_raw_field(line)) &&
         is_quoted_number(take_raw_field(line)) && !line.empty();
}

class Parser {
 public:
  Columns run(std::span<const std::string_view> texts) {
    for (const auto text : texts) capacity_ += count_lines(text) + 1;
    out_.levels[0].ids.reserve(capacity_);
    for (; text_ < std::ssize(texts); ++text_) read_text(texts[text_]);
    for (auto& level : out_.levels) level.ids.resize(rows(), -1);
    for (auto& level : out_.levels) pad(level.scores, 0.0f);
    pad(out_.starts, -1.0);
    pad(out_.ends, -1.0);
    out_.spellings = std::move(spellings_.all);
    return std::move(out_);
  }

 private:
  size_t rows() const { return rows_; }

  template <class T>
  void pad(std::vector<T>& column, T absent) const {
    if (!column.empty()) column.resize(rows(), absent);
  }

  // Columns are filled only as far as they are used, so that absent ones cost nothing.
  template <class T>
  void put(std::vector<T>& column, T value, T absent) const {
    if (column.empty()) column.reserve(capacity_);
    if (column.size() < rows()) column.resize(rows(), absent);
    column.push_back(value);
  }

  [[noreturn]] void fail(const char* kind, std::string_view token) const {
    throw Fault{kind, text_, line_, std::string(token)};
  }

  std::string_view next(std::string_view& line) const {
    bool unclosed = false;
    const auto field = take_field(line, unclosed);
    if (unclosed) fail("quote", field);
    return field;
  }

  void read_text(std::string_view text) {
    const size_t first = rows();
    has_decimal_time_ = false;
    for (line_ = 0; !text.empty(); ++line_) {
      text = read_timed_rows(read_lone_names(text));
      if (text.empty()) break;
      const auto line = trimmed(take_line(text));
      if (line == "///") {
        out_.alternative_rows.push_back(rows());
      } else if (!line.empty()) {
        read_row(line);
      }
    }
    out_.alternative_rows.push_back(rows());
    out_.text_alternatives.push_back(std::ssize(out_.alternative_rows) - 1);
    if (has_decimal_time_) convert_seconds(first);
  }

  // The commonest line holds only a name that cannot be a number and needs no unquoting.
  // Returns the text after a run of them.
  std::string_view read_lone_names(std::string_view text) {
    std::vector<int32_t>& ids = out_.levels[0].ids;
    for (auto rest = text; !text.empty() && static_cast<uint8_t>(text[0]) > '9'; text = rest) {
      const auto name = take_word(rest);
      if (!take_byte(rest, '\n')) break;
      ids.push_back(text.size() >= 8 ? spellings_.padded_id(name) : spellings_.id(name));
    }
    line_ += ids.size() - rows_;
    rows_ = ids.size();
    return text;
  }

  // The other common line is `start end name [score]`, in whole numbers and with single spaces.
  std::string_view read_timed_rows(std::string_view text) {
    for (auto rest = text;; text = rest, ++line_, ++rows_) {
      const int64_t start = take_whole(rest);
      const int64_t end = start >= 0 && take_byte(rest, ' ') ? take_whole(rest) : -1;
      const auto name = end >= 0 && take_byte(rest, ' ') ? take_word(rest) : "";
      if (name.empty() || static_cast<uint8_t>(name[0]) <= '9') return text;
      const auto score = take_byte(rest, ' ') ? number_in(take_word(rest)) : 0.0;
      if (!score || !take_byte(rest, '\n') || name.back() == '\\') return text;
      put<double>(out_.starts, start, -1);
      put<double>(out_.ends, end, -1);
      Level& level = out_.levels[0];
      level.ids.push_back(rest.size() >= 8 ? spellings_.padded_id(name) : spellings_.id(name));
      if (*score != 0) put(level.scores, static_cast<float>(*score), 0.0f);
    }
  }

  void read_row(const std::string_view whole) {
    auto line = whole;
    auto field = next(line);
    const size_t quote = has_quoted_times(whole);
    const auto time_here = [&] { return time_in(field.substr(quote, field.size() - 2 * quote)); };
    std::optional<double> start = time_here(), end;
    if (start) {
      field = next(line);
      end = time_here();
      if (end) field = next(line);
      put(out_.starts, *start, -1.0);
      put(out_.ends, end.value_or(-1), -1.0);
    }
    if (field.empty() || number_in(field)) fail("name", whole);
    if (!end && is_misspelt_time(field, line, start.has_value())) fail("comma", whole);
    for (size_t level = 0; !field.empty(); ++level) {
      if (level == kMaxLevels) fail("levels", field);
      if (level == out_.levels.size()) out_.levels.emplace_back();
      put(out_.levels[level].ids, spellings_.id(field), -1);
      if (const auto score = number_in(field = next(line))) {
        put(out_.levels[level].scores, static_cast<float>(*score), 0.0f);
        if (number_in(field = next(line))) fail("name", whole);
      }
    }
    ++rows_;
  }

  std::optional<double> time_in(std::string_view field) {
    const auto time = number_in(field);
    if (!time) return {};
    if (*time > kLatestTime) fail("time", field);
    has_decimal_time_ |= field.find('.') != field.npos;
    return *time < 0 ? -1 : *time;
  }

  void convert_seconds(size_t first) {
    const auto starts = std::span(out_.starts).subspan(first);
    const auto ends = std::span(out_.ends).subspan(first);
    const double latest = std::max(std::ranges::max(starts), std::ranges::max(ends));
    if (latest <= 0 || latest >= kLongestInSeconds) return;
    for (const auto times : {starts, ends}) {
      for (double& time : times) time = time < 0 ? time : std::round(time * kUnitsPerSecond);
    }
    out_.texts_in_seconds.push_back(text_);
  }

  Columns out_;
  Spellings spellings_;
  size_t capacity_ = 0, rows_ = 0;
  int64_t text_ = 0, line_ = 0;
  bool has_decimal_time_ = false;
};

// Returns the whole line that holds a place, without its newline.
std::string_view line_at(std::string_view text, size_t place) {
  text.remove_prefix(text.rfind('\n', place) + 1);
  return take_line(text);
}

// Takes the lines up to a lone full stop, or to the end, and counts them in `number`.
std::string_view take_body(std::string_view& text, int64_t& number) {
  auto body = std::exchange(text, {});
  for (size_t place = body.find('.'); place != body.npos; place = body.find('.', place + 1)) {
    if (place && !is_space(body[place - 1])) continue;
    const auto line = line_at(body, place);
    const size_t first = line.data() - body.data();
    if (trimmed(line) == ".") {
      text = body.substr(std::min(first + line.size() + 1, body.size()));
      body = body.substr(0, first);
    }
    place = first + line.size();
  }
  for (size_t place = body.find('"'); place != body.npos; place = body.find('"', place + 1)) {
    const auto whole = line_at(body, place), line = trimmed(whole);
    if (line.starts_with("\"*/") || line.ends_with(".lab\"") || line.ends_with(".rec\"")) {
      throw Fault{"stop", 0, number + count_lines(body.substr(0, place)), std::string(line)};
    }
    place = whole.data() - body.data() + whole.size();
  }
  number += count_lines(body) + 1;
  return body;
}

std::string_view shortened(std::string_view pattern, bool bare) {
  if (is_quote(pattern[0])) pattern = pattern.substr(1, pattern.size() - 2);
  const auto is_plain = [](char c) { return c != '*' && c != '?' && c != '/'; };
  if (bare && pattern.starts_with("*/") && std::ranges::all_of(pattern.substr(2), is_plain)) {
    pattern.remove_prefix(2);
  }
  return pattern;
}

void format_rows(const ColumnsView& columns, int64_t first, int64_t last, Printer& out) {
  bool scored[kMaxLevels];
  for (size_t level = 0; level < columns.ids.size(); ++level) {
    const auto scores = columns.scores[level];
    scored[level] = !scores.empty() && std::ranges::any_of(scores.subspan(first, last - first),
                                                           [](float score) { return score != 0; });
  }
  const auto& spellings = columns.spellings.all;
  if (columns.ids.size() == 1 && !scored[0] && columns.starts.empty()) {
    for (const int32_t id : columns.ids[0].subspan(first, last - first)) {
      out.padded_text(spellings[id]);
      out.byte('\n');
    }
    return;
  }
  for (int64_t row = first; row < last; ++row) {
    for (const auto times : {columns.starts, columns.ends}) {
      if (times.empty() || times[row] < 0) break;
      out.integer(std::llrint(times[row]));
      out.byte(' ');
    }
    for (size_t level = 0; level < columns.ids.size(); ++level) {
      if (columns.ids[level][row] < 0) continue;
      if (level) out.byte(' ');
      out.padded_text(spellings[columns.ids[level][row]]);
      if (!scored[level]) continue;
      out.byte(' ');
      out.fixed(columns.scores[level][row], 6);
    }
    out.byte('\n');
  }
}

}  // namespace

std::vector<MlfEntry> index_mlf(std::string_view text, bool bare) {
  std::vector<MlfEntry> entries;
  for (int64_t number = 0; !text.empty();) {
    const auto whole = trimmed(take_line(text));
    ++number;
    // Joining MLFs with cat leaves their headers in the middle.
    if (whole.empty() || whole == "#!MLF!#" || whole == ".") continue;
    auto line = whole;
    bool unclosed = false;
    MlfEntry entry{take_field(line, unclosed), take_field(line, unclosed), {}, number};
    const bool redirects = entry.arrow == "->" || entry.arrow == "=>";
    if (redirects) entry.body = take_field(line, unclosed);
    if (unclosed || !line.empty() || (redirects ? entry.body.empty() : !entry.arrow.empty())) {
      throw Fault{unclosed ? "quote" : "pattern", 0, number - 1, std::string(whole)};
    }
    if (!redirects) entry.body = take_body(text, number);
    entry.pattern = shortened(entry.pattern, bare);
    entries.push_back(entry);
  }
  return entries;
}

Columns parse(std::span<const std::string_view> texts) { return Parser().run(texts); }

Fields split_fields(std::string_view text, bool raw) {
  Fields fields;
  Spellings spellings;
  bool unclosed = false;
  while (!text.empty()) {
    for (auto line = trimmed(take_line(text)); !line.empty();) {
      fields.ids.push_back(spellings.id(raw ? take_raw_field(line) : take_field(line, unclosed)));
    }
    fields.line_starts.push_back(std::ssize(fields.ids));
  }
  fields.spellings = std::move(spellings.all);
  return fields;
}

bool is_usual(std::string_view name) {
  // A sum is vectorised; the compiler makes a slow bit test of the same terms joined by "or".
  uint8_t special = 0;
  for (const uint8_t c : name) {
    special |= (static_cast<uint8_t>(c - '!') > '~' - '!') + (c == '"') + (c == '\'') + (c == '\\');
  }
  return !special && !name.empty() && name[0] != '+' && (name[0] < '-' || name[0] > '9');
}

PackedSpellings::PackedSpellings(std::vector<std::string_view> spellings)
    : all(std::move(spellings)) {
  const auto is_short = [](std::string_view spelling) {
    return spelling.size() <= Printer::kBlock;
  };
  for (const auto spelling : all) bytes_ += is_short(spelling) ? spelling : "";
  bytes_.append(Printer::kBlock, ' ');
  const char* place = bytes_.data();
  for (auto& spelling : all) {
    if (is_short(spelling))
      spelling = {std::exchange(place, place + spelling.size()), spelling.size()};
  }
}

void format(const ColumnsView& columns, int64_t text, std::string& result) {
  Printer out(result);
  const int64_t first = columns.text_alternatives[text];
  for (int64_t list = first; list < columns.text_alternatives[text + 1]; ++list) {
    if (list > first) out.text("///\n");
    format_rows(columns, columns.alternative_rows[list], columns.alternative_rows[list + 1], out);
  }
}

}  // namespace visemic::labels
