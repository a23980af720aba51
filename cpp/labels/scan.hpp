// Lines, fields and distinct spellings of text in HTK's string conventions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

namespace visemic::labels {

inline bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_quote(char c) { return c == '"' || c == '\''; }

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

// Returns the next field with its quotes, or nothing at the end of the line. A quote that is never
// closed takes the rest of the line, and sets `unclosed`.
inline std::string_view take_field(std::string_view& line, bool& unclosed) {
  while (!line.empty() && is_space(line.front())) line.remove_prefix(1);
  size_t end = 0;
  if (!line.empty() && is_quote(line[0])) {
    for (end = 1; end < line.size() && line[end] != line[0];) end += line[end] == '\\' ? 2 : 1;
    unclosed |= end++ >= line.size();
  } else {
    while (end < line.size() && !is_space(line[end])) end += line[end] == '\\' ? 2 : 1;
  }
  const auto field = line.substr(0, end);
  line.remove_prefix(field.size());
  return field;
}

// Numbers strings in order of first appearance, in an open-addressed table.
class Spellings {
 public:
  std::vector<std::string_view> all;

  int32_t id(std::string_view spelling) {
    if (2 * all.size() >= slots_.size()) grow();
    int32_t& slot = slot_of(spelling);
    if (slot < 0) {
      slot = static_cast<int32_t>(all.size());
      all.push_back(spelling);
    }
    return slot;
  }

 private:
  int32_t& slot_of(std::string_view spelling) {
    uint64_t hash = 0;
    for (const char c : spelling) hash = (hash ^ static_cast<uint8_t>(c)) * 0x9E3779B97F4A7C15u;
    for (size_t place = hash >> 32;; ++place) {
      int32_t& slot = slots_[place & (slots_.size() - 1)];
      if (slot < 0 || all[slot] == spelling) return slot;
    }
  }

  void grow() {
    slots_.assign(std::max<size_t>(1024, 4 * slots_.size()), -1);
    for (size_t i = 0; i < all.size(); ++i) slot_of(all[i]) = static_cast<int32_t>(i);
  }

  std::vector<int32_t> slots_;
};

}  // namespace visemic::labels
