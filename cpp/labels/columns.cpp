#include "labels/columns.hpp"

#include <algorithm>

#include "support/interrupt.hpp"
#include "text/printer.hpp"
#include "text/quoting.hpp"

namespace visemic::labels {
namespace {

// The first eight bytes settle most comparisons without a visit to the text.
struct Key {
  uint64_t prefix;
  int32_t text, place;
};

uint64_t prefix_of(std::string_view text) {
  uint64_t prefix = 0;
  for (size_t i = 0; i < 8; ++i) prefix = prefix << 8 | (i < text.size() ? uint8_t(text[i]) : 0);
  return prefix;
}

template <class Less>
void merge_runs(std::vector<Key>& keys, Less less) {
  std::vector<std::vector<Key>::iterator> bounds{keys.begin()};
  while (bounds.back() != keys.end()) {
    bounds.push_back(std::is_sorted_until(bounds.back(), keys.end(), less));
  }
  const size_t runs = bounds.size() - 1;
  for (size_t step = 1; step < runs; step *= 2) {
    check_interrupt();
    for (size_t i = 0; i + step < runs; i += 2 * step) {
      std::inplace_merge(bounds[i], bounds[i + step], bounds[std::min(i + 2 * step, runs)], less);
    }
  }
}

void print_text(TextsView texts, int32_t index, Printer& out) {
  const auto text = texts.at(index);
  const bool has_slack = texts.starts[index + 1] + Printer::kBlock <= texts.values.size();
  has_slack ? out.padded_text(text) : out.text(text);
}

void print_cell(const Column& column, int64_t row, Printer& out) {
  switch (column.kind) {
    case Column::kInteger:
      return out.integer(column.ids.values[row]);
    case Column::kNumber:
      return out.fixed(column.numbers[row], column.decimals);
    case Column::kText:
      return print_text(column.texts, column.ids.values[row], out);
    case Column::kTexts:
      for (const int32_t id : checked_row(column.ids, row)) print_text(column.texts, id, out);
  }
}

}  // namespace

std::vector<int32_t> rank(TextsView texts, std::span<const int32_t> chosen) {
  std::vector<Key> keys;
  keys.reserve(chosen.size());
  for (const int32_t text : chosen) {
    keys.push_back({prefix_of(texts.at(text)), text, static_cast<int32_t>(keys.size())});
  }
  const auto less = [&](const Key& a, const Key& b) {
    return a.prefix != b.prefix ? a.prefix < b.prefix : texts.at(a.text) < texts.at(b.text);
  };
  merge_runs(keys, less);
  std::vector<int32_t> ranks(keys.size());
  for (size_t i = 1; i < keys.size(); ++i) {
    ranks[keys[i].place] = ranks[keys[i - 1].place] + less(keys[i - 1], keys[i]);
  }
  return ranks;
}

Texts escaped(TextsView texts, bool octal) {
  Texts result;
  result.bytes.reserve(texts.values.size());
  result.starts.reserve(texts.starts.size());
  for (int64_t i = 0; i < texts.size(); ++i) result.add(as_field(texts.at(i), false, octal));
  return result;
}

void print_rows(std::span<const Column> columns, std::string_view ending, int64_t first,
                int64_t last, std::string& text) {
  for (const Column& column : columns) {
    require(first >= 0 && last <= column.size(), "a column is too short");
    require(column.decimals >= 0 && column.decimals <= Printer::kMostDecimals, "too many decimals");
  }
  Printer out(text);
  for (int64_t row = first; row < last; ++row) {
    for (const Column& column : columns) {
      for (const char byte : column.before) out.byte(byte);
      const size_t end = out.size() + column.width;
      print_cell(column, row, out);
      out.pad_to(end);
    }
    for (const char byte : ending) out.byte(byte);
  }
}

}  // namespace visemic::labels
