// Numbers from text: whole, decimal, and a short cut for the form in which HTK prints them.
#pragma once

#include <cmath>
#include <optional>

#include "text/decimal.hpp"
#include "text/scan.hpp"

namespace visemic {

// Takes up to 17 digits. Returns -1 if there are none.
inline int64_t take_whole(std::string_view& text) {
  const size_t most = std::min<size_t>(text.size(), 17);
  int64_t value = 0;
  size_t length = 0;
  for (; length < most && is_digit(text[length]); ++length) value = 10 * value + text[length] - '0';
  text.remove_prefix(length);
  return length ? value : -1;
}

// Takes a sign if there is one, and returns whether it is a minus.
inline bool take_sign(std::string_view& text) {
  return !take_byte(text, '+') && take_byte(text, '-');
}

// Takes any decimal number. It is correctly rounded if it has up to 15 digits and its exponent is
// small, since the digits and the power of ten are then both exact.
inline std::optional<double> take_decimal(std::string_view& text) {
  const bool negative = take_sign(text);
  int64_t digits = 0, exponent = 0;
  const auto take_digits = [&](bool is_fraction) {
    size_t length = 0;
    for (; length < text.size() && is_digit(text[length]); ++length) {
      const bool significant = digits < 100'000'000'000'000'000;
      if (significant) digits = 10 * digits + (text[length] - '0');
      exponent += !significant - is_fraction;
    }
    text.remove_prefix(length);
    return length;
  };
  const size_t whole_digits = take_digits(false);
  if (whole_digits + (take_byte(text, '.') ? take_digits(true) : 0) == 0) return {};
  if (take_byte(text, 'e') || take_byte(text, 'E')) {
    const bool down = take_sign(text);
    const int64_t power = take_whole(text);
    if (power < 0) return {};
    exponent += down ? -power : power;
  }
  const int64_t places = digits ? std::abs(exponent) : 0;
  const double scale = places > kLargestPower ? std::pow(10.0, places) : power_of_ten(places);
  const double size = exponent < 0 ? digits / scale : digits * scale;
  return negative ? -size : size;
}

// Returns the value of a field that is one finite number and nothing else.
inline std::optional<double> number_in(std::string_view field) {
  if (field.empty() || static_cast<uint8_t>(field[0]) > '9') return {};
  const auto value = take_decimal(field);
  return value && field.empty() && std::isfinite(*value) ? value : std::nullopt;
}

// Reads exactly " [-]d.dddddde[+-]dd" before white space. Returns null for anything else.
// It looks at up to kScientificRoom bytes.
inline const char* parse_scientific(const char* text, float& value) {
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

}  // namespace visemic
