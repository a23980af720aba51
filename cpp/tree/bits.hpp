#pragma once

#include <bit>
#include <cstdint>

namespace visemic {

constexpr int kWordBits = 64;

constexpr int64_t words_for(int64_t bits) { return (bits + kWordBits - 1) / kWordBits; }

inline bool bit_at(const uint64_t* words, int64_t index) {
  return words[index / kWordBits] >> index % kWordBits & 1;
}

template <class Visit>
void for_each_bit(uint64_t word, Visit&& visit) {
  for (; word != 0; word &= word - 1) visit(std::countr_zero(word));
}

// Exchanges bit j of word i with bit i of word j, by swapping ever smaller quadrants.
inline void transpose(uint64_t* square) {
  uint64_t low = 0xffffffff;
  for (int half = kWordBits / 2; half > 0; half /= 2, low ^= low << half) {
    for (int first = 0; first < kWordBits; first += 2 * half) {
      for (int row = first; row < first + half; ++row) {
        const uint64_t differing = (square[row] >> half ^ square[row + half]) & low;
        square[row] ^= differing << half;
        square[row + half] ^= differing;
      }
    }
  }
}

}  // namespace visemic
