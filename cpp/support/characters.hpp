// What all of HTK's text files have in common.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace visemic {

inline bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_quote(char c) { return c == '"' || c == '\''; }

inline void append_octal(uint8_t byte, std::string& out) {
  out += {'\\', char('0' + byte / 64), char('0' + byte / 8 % 8), char('0' + byte % 8)};
}

// Takes one byte of a name. A backslash takes the next literally, or three octal digits.
inline char take_name_byte(std::string_view& text) {
  const auto within = [&](int i, char highest) { return text[i] >= '0' && text[i] <= highest; };
  const bool is_escape = text[0] == '\\' && text.size() > 1;
  const bool is_octal =
      is_escape && text.size() > 3 && within(1, '3') && within(2, '7') && within(3, '7');
  const int byte =
      is_octal ? (text[1] & 7) * 64 + (text[2] & 7) * 8 + (text[3] & 7) : text[is_escape];
  text.remove_prefix(is_octal ? 4 : 1 + is_escape);
  return static_cast<char>(byte);
}

}  // namespace visemic
