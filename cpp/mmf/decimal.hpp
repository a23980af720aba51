// Floats to and from decimal text, several times as fast as the standard library for C's "%e".
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "support/characters.hpp"

namespace visemic::mmf {

inline double power_of_ten(int exponent) {
  constexpr int kReach = 110;  // far beyond the range of a float
  static constexpr auto kPowers = [] {
    std::array<double, 2 * kReach + 1> powers{};
    long double power = 1;
    for (int i = 0; i <= kReach; ++i, power *= 10) {
      powers[kReach + i] = static_cast<double>(power);
      powers[kReach - i] = static_cast<double>(1 / power);
    }
    return powers;
  }();
  return kPowers[kReach + std::clamp(exponent, -kReach, kReach)];
}

// Reads any decimal number. Returns where it ends, or null if there is none at `text`.
inline const char* parse_decimal(const char* text, const char* end, float& value) {
  const auto sign = [&] { return text < end && (*text == '-' || *text == '+') && *text++ == '-'; };
  const bool negative = sign();
  double digits = 0;
  int64_t exponent = 0;
  bool any = false, fraction = false;
  for (; text < end && (is_digit(*text) || (*text == '.' && !fraction)); ++text) {
    if (*text == '.') {
      fraction = true;
      continue;
    }
    any = true;
    const bool significant = digits < 1e17;
    if (significant) digits = digits * 10 + (*text - '0');
    exponent += !significant - fraction;
  }
  if (!any) return nullptr;
  if (text < end && (*text | 32) == 'e') {
    ++text;
    const bool down = sign();
    if (text == end || !is_digit(*text)) return nullptr;
    int power = 0;
    for (; text < end && is_digit(*text); ++text) power = std::min(power * 10 + *text - '0', 9999);
    exponent += down ? -power : power;
  }
  const double size = digits * power_of_ten(std::clamp<int64_t>(exponent, -9999, 9999));
  value = static_cast<float>(negative ? -size : size);
  return text;
}

// The most bytes that parse_printed reads, and that print_spaced writes.
constexpr int kPrintedRoom = 16;

// Reads exactly " [-]d.dddddde[+-]dd" before white space. Returns null for anything else.
inline const char* parse_printed(const char* text, float& value) {
  if constexpr (std::endian::native != std::endian::little) return nullptr;
  const uint32_t negative = text[1] == '-';
  const char* const body = text + 1 + negative;
  uint64_t digits;
  uint32_t tail;
  std::memcpy(&digits, body, 8);
  std::memcpy(&tail, body + 8, 4);
  digits ^= 0x3030303030302e30;  // "0.000000"
  tail ^= 0x30302b65;            // "e+00"; a minus sign leaves 6
  const uint32_t sign = tail & 0xffff;
  const uint64_t stray = ((digits | (digits + 0x7676767676767f76)) & 0x8080808080808080) |
                         ((tail | (tail + 0x76760000)) & 0x80800000);
  if (stray || (sign != 0) & (sign != 0x600) || text[0] != ' ' || !is_space(body[12])) {
    return nullptr;
  }
  digits = (digits & ~0xffffull) | (digits & 0xff) << 8;
  digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
  const auto whole = static_cast<int32_t>(digits * 10000 + (digits >> 32));
  const int power = static_cast<int>((tail >> 16 & 0xff) * 10 + (tail >> 24));
  const int direction = 1 - static_cast<int>(sign >> 9 & 2);
  const auto size = static_cast<float>(whole * power_of_ten(direction * power - 6));
  value = std::bit_cast<float>(std::bit_cast<uint32_t>(size) | negative << 31);
  return body + 12;
}

// Writes a finite value as printf(" %e") does, and returns the end.
inline char* print_spaced(char* out, float value) {
  static constexpr auto kTriples = [] {
    std::array<std::array<char, 4>, 1000> triples{};
    for (int i = 0; i < 1000; ++i) {
      triples[i] = {char('0' + i / 100), char('0' + i / 10 % 10), char('0' + i % 10), 'e'};
    }
    return triples;
  }();
  const double size = std::fabs(value);
  const int binary_exponent = static_cast<int>(std::bit_cast<uint64_t>(size) >> 52) - 1023;
  int exponent = size == 0 ? 0 : (binary_exponent * 1233) >> 12;  // 1233 / 4096 is log10(2)
  exponent += size >= power_of_ten(exponent + 1);
  // Only exact powers of ten keep a tie a tie, and adding 2^52 then rounds it to even.
  const double scaled =
      exponent > 6 ? size / power_of_ten(exponent - 6) : size * power_of_ten(6 - exponent);
  auto digits = static_cast<uint32_t>(std::bit_cast<uint64_t>(scaled + 0x1p52));
  if (digits == 10'000'000) [[unlikely]] {
    digits = 1'000'000;
    ++exponent;
  }
  std::memcpy(out, " -", 2);
  out += 1 + std::signbit(value);
  out[0] = static_cast<char>('0' + digits / 1'000'000);
  out[1] = '.';
  std::memcpy(out + 2, kTriples[digits / 1000 % 1000].data(), 4);
  std::memcpy(out + 5, kTriples[digits % 1000].data(), 4);
  out[9] = static_cast<char>('+' + 2 * (exponent < 0));
  std::memcpy(out + 10, kTriples[std::abs(exponent)].data() + 1, 2);
  return out + 12;
}

}  // namespace visemic::mmf
