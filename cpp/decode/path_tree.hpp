#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "hmm/model_set.hpp"
#include "support/buffer.hpp"

namespace visemic {

// The histories of a search's tokens, each a chain of marks. Marks that no token leads to any more
// are collected, so memory does not grow with frames times states. A kind of mark that has
// `follows_rival` can also keep alive the mark just before it.
template <class Mark>
class PathTree {
 public:
  void clear() { count_ = 0; }
  const Mark& operator[](int32_t mark) const { return marks_[mark]; }
  int32_t add(const Mark& mark) {
    marks_[count_] = mark;
    return count_++;
  }

  // For loops that write a mark first and then decide whether to keep it.
  Mark* data() const { return marks_.data(); }
  int32_t size() const { return count_; }
  void resize(int32_t count) { count_ = count; }

  // Makes room for `more` marks. for_each_root(visit) must call visit(int32_t&) on every history
  // that is in use, since collecting renumbers them.
  template <class Roots>
  void make_room(int64_t more, Roots&& for_each_root) {
    if (count_ + more <= capacity_) return;
    live_.assign(count_ / 64 + 1, 0);
    for_each_root([&](int32_t mark) {
      if (mark != kNone) live_[mark / 64] |= bit(mark);
    });
    compact();
    for_each_root([&](int32_t& mark) { mark = renumbered(mark); });
    // Collecting costs time for each live mark, so it must be rare beside adding them.
    const int64_t wanted = std::max(kFewest, 4 * (count_ + more));
    if (wanted > capacity_) grow(std::min(wanted + wanted / 2, 2 * (count_ + more) + kMostSpare));
  }

 private:
  static constexpr int64_t kFewest = 1 << 13, kMostSpare = 1 << 22;

  static uint64_t bit(int32_t mark) { return uint64_t{1} << (mark % 64); }

  int32_t renumbered(int32_t mark) const {
    if (mark == kNone) return kNone;
    return before_[mark / 64] + std::popcount(live_[mark / 64] & (bit(mark) - 1));
  }

  void compact() {
    // A mark comes after the one it points to, so one sweep backwards finds all that are live.
    for (auto word = static_cast<int32_t>(live_.size()) - 1; word >= 0; --word) {
      for (uint64_t left = live_[word]; left;) {
        const int32_t mark = word * 64 + 63 - std::countl_zero(left);
        const int32_t previous = marks_[mark].previous;
        if (previous != kNone) live_[previous / 64] |= bit(previous);
        if constexpr (requires { Mark::follows_rival; }) {
          if (marks_[mark].follows_rival) live_[(mark - 1) / 64] |= bit(mark - 1);
        }
        left = live_[word] & (bit(mark) - 1);
      }
    }
    before_.resize(live_.size());
    count_ = 0;
    for (size_t word = 0; word < live_.size(); ++word) {
      before_[word] = count_;
      for (uint64_t left = live_[word]; left; left &= left - 1) {
        Mark mark = marks_[word * 64 + std::countr_zero(left)];
        mark.previous = renumbered(mark.previous);
        add(mark);
      }
    }
  }

  void grow(int64_t capacity) {
    if (capacity <= capacity_) return;
    if (capacity > INT32_MAX) throw std::bad_alloc();
    Buffer<Mark> larger(capacity);
    std::copy_n(marks_.data(), count_, larger.data());
    marks_ = std::move(larger);
    capacity_ = capacity;
  }

  Buffer<Mark> marks_;
  int32_t count_ = 0;
  int64_t capacity_ = 0;
  std::vector<uint64_t> live_;
  std::vector<int32_t> before_;  // the number of live marks before each word of live_
};

}  // namespace visemic
