// Many short texts side by side, so that none needs a Python object, and tables printed from them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/ragged.hpp"
#include "support/require.hpp"

namespace visemic::labels {

struct Texts {
  std::vector<uint8_t> bytes;
  std::vector<int64_t> starts{0};

  // Returns the text's index.
  int32_t add(std::string_view text) {
    bytes.insert(bytes.end(), text.begin(), text.end());
    starts.push_back(std::ssize(bytes));
    return static_cast<int32_t>(starts.size() - 2);
  }
};

// The starts need not have been checked, which would take longer than a call that uses few rows.
template <class T>
std::span<T> checked_row(Ragged<T> rows, int64_t row) {
  require(row >= 0 && row < rows.size() && rows.starts[row] >= 0 &&
              rows.starts[row] <= rows.starts[row + 1] &&
              rows.starts[row + 1] <= std::ssize(rows.values),
          "there is no such row");
  return rows[row];
}

struct TextsView : Ragged<const uint8_t> {
  std::string_view at(int64_t index) const {
    const auto row = checked_row<const uint8_t>(*this, index);
    return {reinterpret_cast<const char*>(row.data()), row.size()};
  }
};

// Numbers the chosen texts in the order of their bytes, equal ones alike. Takes linear time if they
// come as a few sorted runs.
std::vector<int32_t> rank(TextsView texts, std::span<const int32_t> chosen);

// Spells each text as one field, with backslashes. With `octal`, only in ASCII.
Texts escaped(TextsView texts, bool octal);

struct Column {
  enum Kind { kInteger, kNumber, kText, kTexts } kind;
  std::string before;
  size_t width;  // spaces follow a shorter value
  int decimals;
  std::span<const double> numbers;
  Ragged<const int32_t> ids;  // only kTexts has starts: a row of them is printed end to end
  TextsView texts;

  int64_t size() const {
    return kind == kNumber ? std::ssize(numbers) : kind == kTexts ? ids.size() : ids.values.size();
  }
};

void print_rows(std::span<const Column> columns, std::string_view ending, int64_t first,
                int64_t last, std::string& text);

}  // namespace visemic::labels
