// The distinct strings of a text.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "support/buffer.hpp"

namespace visemic {

// Numbers strings in order of first appearance, in an open-addressed table.
class Spellings {
 public:
  std::vector<std::string_view> all;

  Spellings() { grow(); }

  int32_t id(std::string_view spelling) { return id(spelling, key_of(spelling)); }

  // Returns -1 for a spelling that has no number yet.
  int32_t find(std::string_view spelling) const { return slot_of(key_of(spelling), spelling).id; }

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

  size_t home_of(uint64_t key) const { return (key * kMixer) >> shift_; }

  Slot& slot_of(uint64_t key, std::string_view spelling) const {
    for (size_t place = home_of(key);; ++place) {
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
      if (slot.id < 0) continue;
      size_t place = home_of(slot.key);
      while (slots_[place & (size_ - 1)].id >= 0) ++place;
      slots_[place & (size_ - 1)] = slot;
    }
  }

  Buffer<Slot> slots_;
  size_t size_ = 0;
  int shift_ = 55;
};

}  // namespace visemic
