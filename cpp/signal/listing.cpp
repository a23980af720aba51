#include "signal/listing.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>

#include "mmf/decimal.hpp"

namespace visemic {
namespace {

// The numbers under 1000 in four bytes: right-aligned, then the same with a minus sign, and then
// with leading zeros after a full stop.
constexpr auto kGroups = [] {
  std::array<std::array<std::array<char, 4>, 1000>, 3> groups{};
  for (int i = 0; i < 1000; ++i) {
    const int blanks = i < 10 ? 3 : i < 100 ? 2 : 1;
    for (auto& group : groups) {
      group[i] = {'.', char('0' + i / 100), char('0' + i / 10 % 10), char('0' + i % 10)};
    }
    for (int place = 0; place < blanks; ++place) groups[0][i][place] = groups[1][i][place] = ' ';
    groups[1][i][blanks - 1] = '-';
  }
  return groups;
}();

// Rounds half to even, as printf does. 0 <= size < 2^31.
uint32_t rounded(double size) {
  return static_cast<uint32_t>(std::bit_cast<uint64_t>(size + 0x1p52));
}

// "%8.3f". A float times 1000 is exact in a double.
char* print_thousandths(float value, char* out) {
  if (std::abs(value) >= 999) return out + std::snprintf(out, kRoomForValue, "%8.3f", value);
  const uint32_t thousandths = rounded(std::abs(value) * 1000.0);
  std::memcpy(out, &kGroups[std::signbit(value)][thousandths / 1000], 4);
  std::memcpy(out + 4, &kGroups[2][thousandths % 1000], 4);
  return out + 8;
}

// "%7.0f", but with no sign on zero.
char* print_whole(float value, char* out) {
  if (std::abs(value) >= 999'999) return out + std::snprintf(out, kRoomForValue, "%7.0f", value);
  const uint32_t size = rounded(std::abs(value));
  const bool is_negative = value < -0.5f;
  std::memcpy(out, "   ", 3);
  std::memcpy(out + 3, &kGroups[size < 1000 ? is_negative : 2][size % 1000], 4);
  if (size >= 1000) std::memcpy(out, &kGroups[is_negative][size / 1000], 4);
  return out + 7;
}

char* print_index(int64_t index, char* out) { return std::to_chars(out, out + 20, index).ptr; }

}  // namespace

char* print_rows(std::span<const float> values, std::span<const int> lines, bool is_indented,
                 char* out) {
  for (auto value = values.begin(); value < values.end();) {
    for (const int length : lines) {
      char* const start = out;
      for (int i = 0; i < length; ++i) out = mmf::print_spaced(out, *value++);
      if (!is_indented) *std::copy(start + 1, out, start) = ' ';
      *out++ = '\n';
    }
  }
  return out;
}

char* print_table(std::span<const float> values, int64_t first, std::span<const TableLine> lines,
                  char* out) {
  constexpr int kLabelWidth = 6;
  for (auto value = values.begin(); value < values.end(); ++first) {
    for (const auto& [suffix, count] : lines) {
      char* const margin = std::fill_n(out, kLabelWidth, ' ');
      if (!suffix.empty()) out = std::ranges::copy(suffix, print_index(first, out)).out;
      out = std::max(out, margin);
      for (int item = 0; item < count; ++item) out = print_thousandths(*value++, out);
      *out++ = '\n';
    }
  }
  return out;
}

char* print_samples(std::span<const float> values, size_t items, std::optional<int64_t> first,
                    char* out) {
  for (size_t start = 0; start < values.size(); start += items) {
    if (first) {
      const int64_t index = *first + start;
      for (int64_t least = 10'000; least > 1 && index < least; least /= 10) *out++ = ' ';
      out = std::copy_n(": ", 2, print_index(index, out));
    }
    for (const float value : values.subspan(start, std::min(items, values.size() - start))) {
      out = print_whole(value, out);
    }
    *out++ = '\n';
  }
  return out;
}

}  // namespace visemic
