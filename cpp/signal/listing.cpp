#include "signal/listing.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "mmf/decimal.hpp"

namespace visemic {
namespace {

// Like printf's "%*.*f" with 0 or 3 decimals. A float times 1000 is exact in a double.
void append_fixed(std::string& text, double value, int width, int decimals) {
  char digits[64];
  const double scaled = std::abs(value) * (decimals ? 1000 : 1);
  if (!(scaled < 1e18)) {
    text.append(digits, std::snprintf(digits, sizeof digits, "%.*f", decimals, value));
    return;
  }
  std::memset(digits, ' ', sizeof digits);
  char *const end = std::end(digits), *start = end;
  uint64_t rest = std::llrint(scaled);
  for (int place = 0; rest > 0 || place <= decimals; ++place, rest /= 10) {
    if (decimals && place == decimals) *--start = '.';
    *--start = static_cast<char>('0' + rest % 10);
  }
  if (decimals ? std::signbit(value) : value < 0) *--start = '-';
  text.append(std::min(start, end - width), end - std::min(start, end - width));
}

}  // namespace

std::string print_raw(std::span<const float> values, int64_t width) {
  std::string text;
  char digits[mmf::kPrintedRoom];
  for (int64_t start = 0; start < std::ssize(values); start += width) {
    for (const float value : values.subspan(start, width)) {
      text.append(digits + 1, mmf::print_spaced(digits, value) - digits - 1);
      text += ' ';
    }
    text += '\n';
  }
  return text;
}

std::string print_table(std::span<const float> values, int64_t width, int64_t first,
                        std::span<const TableLine> lines) {
  constexpr size_t kLabelWidth = 6;
  std::string text;
  auto value = values.begin();
  for (int64_t frame = 0; frame < std::ssize(values) / width; ++frame) {
    for (const auto& [suffix, count] : lines) {
      const size_t start = text.size();
      if (!suffix.empty()) text += std::to_string(first + frame) + suffix;
      text.resize(std::max(text.size(), start + kLabelWidth), ' ');
      for (int item = 0; item < count; ++item) append_fixed(text, *value++, 8, 3);
      text += '\n';
    }
  }
  return text;
}

std::string print_samples(std::span<const float> values, size_t items,
                          std::optional<int64_t> first) {
  std::string text;
  for (size_t start = 0; start < values.size(); start += items) {
    if (first) {
      append_fixed(text, *first + start, 5, 0);
      text += ": ";
    }
    for (const float value : values.subspan(start, std::min(items, values.size() - start))) {
      append_fixed(text, value, 7, 0);
    }
    text += '\n';
  }
  return text;
}

}  // namespace visemic
