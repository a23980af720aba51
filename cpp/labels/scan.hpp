// Lines, fields and distinct spellings of text in HTK's string conventions.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/buffer.hpp"
#include "support/characters.hpp"

namespace visemic::labels {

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

inline bool take_byte(std::string_view& text, char byte) {
  const bool found = text.starts_with(byte);
  text.remove_prefix(found);
  return found;
}

// Takes digits and a space. Returns -1 if something else comes.
inline int64_t take_whole(std::string_view& text) {
  const size_t most = std::min<size_t>(text.size(), 17);
  int64_t value = 0;
  size_t length = 0;
  for (; length < most && is_digit(text[length]); ++length) value = 10 * value + text[length] - '0';
  text.remove_prefix(length);
  return length && take_byte(text, ' ') ? value : -1;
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

inline std::optional<double> decimal_in(std::string_view field) {
  const auto is_numeric = [](char c) {
    return is_digit(c) || c == '+' || c == '-' || c == '.' || c == 'e' || c == 'E';
  };
  if (!std::ranges::all_of(field, is_numeric)) return {};
  if (field[0] == '+') field.remove_prefix(1);
  double value = 0;
  const char* end = field.data() + field.size();
#ifdef __cpp_lib_to_chars
  const auto result = std::from_chars(field.data(), end, value);
  if (result.ec != std::errc{} || result.ptr != end) return {};
#else
  const std::string terminated(field.data(), end);
  char* stop = nullptr;
  value = std::strtod(terminated.c_str(), &stop);
  if (field.empty() || *stop || !std::isfinite(value)) return {};
#endif
  return value;
}

inline std::optional<double> number_in(std::string_view field) {
  if (field.empty() || static_cast<uint8_t>(field[0]) > '9') return {};
  // Both the digits and the power of ten are exact, so their quotient is correctly rounded.
  if (field.size() > 15) return decimal_in(field);
  int64_t digits = 0, scale = 0;
  for (const char c : field.substr(field[0] == '-')) {
    if (is_digit(c)) {
      digits = 10 * digits + (c - '0'), scale *= 10;
    } else if (c == '.' && !scale) {
      scale = 1;
    } else {
      return decimal_in(field);
    }
  }
  if (!is_digit(field.back())) return decimal_in(field);
  return static_cast<double>(field[0] == '-' ? -digits : digits) / std::max<int64_t>(scale, 1);
}

// Numbers strings in order of first appearance, in an open-addressed table.
class Spellings {
 public:
  std::vector<std::string_view> all;

  Spellings() { grow(); }

  int32_t id(std::string_view spelling) { return id(spelling, key_of(spelling)); }

  // Faster, for a spelling whose start is followed by at least eight bytes that may be read.
  int32_t padded_id(std::string_view spelling) {
    if (spelling.size() > kLongestShort || std::endian::native != std::endian::little)
      return id(spelling);
    uint64_t word;
    std::memcpy(&word, spelling.data(), 8);
    const uint64_t end = uint64_t{1} << 8 * spelling.size();
    return id(spelling, (word & (end - 1)) | end);
  }

 private:
  // A short spelling is its own key; a longer one's key is a hash, and is marked as such.
  static constexpr size_t kLongestShort = 7;
  static constexpr uint64_t kMixer = 0x9E3779B97F4A7C15u;

  struct Slot {
    uint64_t key = 0;
    int32_t id = -1;
  };

  static uint64_t key_of(std::string_view spelling) {
    if (spelling.size() > kLongestShort) {
      return std::hash<std::string_view>{}(spelling) | uint64_t{1} << 63;
    }
    uint64_t key = 1;
    for (size_t i = spelling.size(); i-- > 0;) key = key << 8 | static_cast<uint8_t>(spelling[i]);
    return key;
  }

  int32_t id(std::string_view spelling, uint64_t key) {
    Slot& slot = slot_of(key, spelling);
    return slot.id >= 0 ? slot.id : add(slot, spelling, key);
  }

  [[gnu::noinline]] int32_t add(Slot& slot, std::string_view spelling, uint64_t key) {
    slot = {key, static_cast<int32_t>(all.size())};
    all.push_back(spelling);
    if (2 * all.size() >= size_) grow();
    return static_cast<int32_t>(all.size() - 1);
  }

  Slot& slot_of(uint64_t key, std::string_view spelling) {
    for (size_t place = (key * kMixer) >> shift_;; ++place) {
      Slot& slot = slots_[place & (size_ - 1)];
      if (slot.key == key && (spelling.size() <= kLongestShort || all[slot.id] == spelling)) {
        return slot;
      }
      if (slot.id < 0) return slot;
    }
  }

  void grow() {
    const size_t old_size = std::exchange(size_, size_t{1} << (64 - --shift_));
    const auto old = std::exchange(slots_, Buffer<Slot>(size_));
    std::uninitialized_fill_n(slots_.data(), size_, Slot{});
    for (const Slot& slot : std::span(old.data(), old_size)) {
      if (slot.id >= 0) slot_of(slot.key, all[slot.id]) = slot;
    }
  }

  Buffer<Slot> slots_;
  size_t size_ = 0;
  int shift_ = 55;
};

}  // namespace visemic::labels
