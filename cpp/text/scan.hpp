// Lines and words of text. Each take_ function removes what it returns from the front of the text.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

namespace visemic {

inline bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

inline std::string_view take_line(std::string_view& text) {
  const auto line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

inline std::string_view take_raw_field(std::string_view& line) {
  line = trimmed(line);
  const auto field = line.substr(0, std::ranges::find_if(line, is_space) - line.begin());
  line.remove_prefix(field.size());
  return field;
}

inline bool take_byte(std::string_view& text, char byte) {
  const bool found = text.starts_with(byte);
  text.remove_prefix(found);
  return found;
}

inline std::string_view take_word(std::string_view& text) {
  constexpr uint64_t kEachByte = 0x0101010101010101u;
  size_t length = 0;
  for (; std::endian::native == std::endian::little && length + 8 <= text.size(); length += 8) {
    uint64_t eight;
    std::memcpy(&eight, &text[length], 8);
    // The first byte that is a space or below is the first to borrow in this subtraction.
    if (const uint64_t low = (eight - '!' * kEachByte) & ~eight & 0x80 * kEachByte) {
      length += std::countr_zero(low) / 8;
      return std::exchange(text, text.substr(length)).substr(0, length);
    }
  }
  while (length < text.size() && static_cast<uint8_t>(text[length]) > ' ') ++length;
  return std::exchange(text, text.substr(length)).substr(0, length);
}

// Counting in bytes lets the compiler fill its vectors, which std::count does not.
inline int64_t count_lines(std::string_view text) {
  constexpr size_t kBlock = 240;
  int64_t total = 0;
  for (size_t first = 0; first < text.size(); first += kBlock) {
    uint8_t count = 0;
    for (const char c : text.substr(first, kBlock)) count += c == '\n';
    total += count;
  }
  return total;
}

}  // namespace visemic
