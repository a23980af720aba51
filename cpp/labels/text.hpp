// The text of label files and MLFs, to columns and back. Names stay as they are spelt, with their
// quotes and escapes: the caller interprets each distinct spelling once.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace visemic::labels {

constexpr size_t kMaxLevels = 32;

// Bad input, in the given text, on a line that counts from 0.
struct Fault {
  const char* kind;
  int64_t text;
  int64_t line;
  std::string token;
};

struct MlfEntry {
  std::string_view pattern;
  std::string_view arrow;  // empty, "->" or "=>"
  std::string_view body;   // the labels, or the folder that an arrow points at
  int64_t line;            // of the pattern, counting from 1
};

// Finds the entries after an MLF's first line, without reading their labels.
// Patterns lose their quotes and, with `bare`, the */ before a plain file name.
std::vector<MlfEntry> index_mlf(std::string_view text, bool bare);

struct Level {
  std::vector<int32_t> ids;  // into `spellings`; -1 where a row has no label at this level
  std::vector<float> scores;
};

// A text holds one or more alternatives, and an alternative holds rows.
struct Columns {
  std::vector<std::string_view> spellings;
  std::vector<Level> levels{1};
  std::vector<double> starts, ends;  // -1 if absent; both are empty if no row has a time
  std::vector<int64_t> alternative_rows{0}, text_alternatives{0};
  std::vector<int64_t> texts_in_seconds;  // their times have been converted to 100 ns
};

Columns parse(std::span<const std::string_view> texts);

// Any text as lines of fields.
struct Fields {
  std::vector<std::string_view> spellings;
  std::vector<int32_t> ids;
  std::vector<int64_t> line_starts{0};
};

// With `raw`, only white space is special. A quote that is never closed takes the rest of its line.
Fields split_fields(std::string_view text, bool raw);

// Whether a name is printable ASCII that needs no quotes or escapes, and cannot be a number.
bool is_usual(std::string_view name);

// Short spellings lie side by side, with room after the last so that any may be copied as a block.
// Long ones stay where they were.
class PackedSpellings {
 public:
  std::vector<std::string_view> all;

  explicit PackedSpellings(std::vector<std::string_view> spellings);
  PackedSpellings(const PackedSpellings&) = delete;

 private:
  std::string bytes_;
};

struct ColumnsView {
  const PackedSpellings& spellings;
  std::vector<std::span<const int32_t>> ids;
  std::vector<std::span<const float>> scores;
  std::span<const double> starts, ends;
  std::span<const int64_t> alternative_rows, text_alternatives;
};

// Appends one text. A level shows scores throughout an alternative if any of them is not zero.
void format(const ColumnsView& columns, int64_t text, std::string& result);

}  // namespace visemic::labels
