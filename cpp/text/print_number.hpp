// Finite floats as printf writes them, but several times as fast. Each function returns the end.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "text/decimal.hpp"

namespace visemic {

// Enough bytes for a float as "%8.3f".
constexpr int kFixedRoom = 48;

// The numbers under 1000 in four bytes: right-aligned, then the same with a minus sign, and then
// with leading zeros after a full stop.
inline constexpr auto kGroups = [] {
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
inline uint32_t rounded(double size) {
  return static_cast<uint32_t>(std::bit_cast<uint64_t>(size + 0x1p52));
}

// "%8.3f". A float times 1000 is exact in a double.
inline char* print_thousandths(char* out, float value) {
  if (std::abs(value) >= 999) return out + std::snprintf(out, kFixedRoom, "%8.3f", value);
  const uint32_t thousandths = rounded(std::abs(value) * 1000.0);
  std::memcpy(out, &kGroups[std::signbit(value)][thousandths / 1000], 4);
  std::memcpy(out + 4, &kGroups[2][thousandths % 1000], 4);
  return out + 8;
}

// "%7.0f", but with no sign on zero.
inline char* print_whole(char* out, float value) {
  if (std::abs(value) >= 999'999) return out + std::snprintf(out, kFixedRoom, "%7.0f", value);
  const uint32_t size = rounded(std::abs(value));
  const bool is_negative = value < -0.5f;
  std::memcpy(out, "   ", 3);
  std::memcpy(out + 3, &kGroups[size < 1000 ? is_negative : 2][size % 1000], 4);
  if (size >= 1000) std::memcpy(out, &kGroups[is_negative][size / 1000], 4);
  return out + 7;
}

// " %e"
inline char* print_scientific(char* out, float value) {
  const double size = std::fabs(value);
  const int binary_exponent = static_cast<int>(std::bit_cast<uint64_t>(size) >> 52) - 1023;
  int exponent = size == 0 ? 0 : (binary_exponent * 1233) >> 12;  // 1233 / 4096 is log10(2)
  exponent += size >= power_of_ten(exponent + 1);
  // Only exact powers of ten keep a tie a tie.
  const double scaled =
      exponent > 6 ? size / power_of_ten(exponent - 6) : size * power_of_ten(6 - exponent);
  auto digits = rounded(scaled);
  if (digits == 10'000'000) [[unlikely]] {
    digits = 1'000'000;
    ++exponent;
  }
  std::memcpy(out, " -", 2);
  out += 1 + std::signbit(value);
  out[0] = static_cast<char>('0' + digits / 1'000'000);
  // From the right, so that each group overwrites the full stop of the one after it.
  std::memcpy(out + 8, &kGroups[2][std::abs(exponent)], 4);
  std::memcpy(out + 4, &kGroups[2][digits % 1000], 4);
  std::memcpy(out + 1, &kGroups[2][digits / 1000 % 1000], 4);
  out[8] = 'e';
  out[9] = static_cast<char>('+' + 2 * (exponent < 0));
  return out + 12;
}

}  // namespace visemic
