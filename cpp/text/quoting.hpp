// HTK's quotes and backslashes in names. formats/strings.py states the rules.
#pragma once

#include <string>
#include <string_view>

#include "text/scan.hpp"

namespace visemic {

inline bool is_quote(char c) { return c == '"' || c == '\''; }

// Returns the next field with its quotes, or nothing at the end of the line. A quote that is never
// closed takes the rest of the line, and sets `unclosed`.
inline std::string_view take_field(std::string_view& line, bool& unclosed) {
  while (!line.empty() && is_space(line.front())) line.remove_prefix(1);
  size_t end = 0;
  if (!line.empty() && is_quote(line[0])) {
    for (end = 1; end < line.size() && line[end] != line[0] && line[end] != '\n';)
      end += line[end] == '\\' ? 2 : 1;
    unclosed |= end >= line.size() || line[end] == '\n';
    ++end;
  } else {
    while (end < line.size() && !is_space(line[end])) end += line[end] == '\\' ? 2 : 1;
  }
  const auto field = line.substr(0, end);
  line.remove_prefix(field.size());
  return field;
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

// Returns the name that a field stands for. If it has escapes, the result lives in `scratch`.
inline std::string_view unquoted(std::string_view field, std::string& scratch) {
  if (!field.empty() && is_quote(field[0])) field = field.substr(1, field.size() - 2);
  if (std::ranges::find(field, '\\') == field.end()) return field;
  for (scratch.clear(); !field.empty();) scratch += take_name_byte(field);
  return scratch;
}

// Returns a name as a field, either bare or in double quotes. With `octal`, bytes beyond ASCII
// become escapes.
inline std::string as_field(std::string_view name, bool in_quotes, bool octal) {
  in_quotes |= name.empty();
  std::string field = in_quotes ? "\"" : is_quote(name[0]) ? "\\" : "";
  for (const uint8_t byte : name) {
    if (byte < ' ' || (byte == ' ' && !in_quotes) || (octal && byte > '~')) {
      field += {'\\', char('0' + byte / 64), char('0' + byte / 8 % 8), char('0' + byte % 8)};
    } else {
      if (byte == '\\' || (byte == '"' && in_quotes)) field += '\\';
      field += static_cast<char>(byte);
    }
  }
  if (in_quotes) field += '"';
  return field;
}

}  // namespace visemic
