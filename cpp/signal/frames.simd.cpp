#include "signal/frames.hpp"

#include "simd/vector.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

// 65536^525 = 1 modulo 36897, so words this far apart count alike in the checksum and can simply
// be added, whether they have 16 bits or 32.
constexpr int kPeriod = 525;

template <int kBits>
struct Powers {
  uint32_t descending[kPeriod];
  constexpr Powers() : descending() {
    uint64_t power = 1;
    for (int i = kPeriod - 1; i >= 0; --i, power = (power << kBits) % kChecksumModulus) {
      descending[i] = static_cast<uint32_t>(power);
    }
  }
};

template <int kBits>
constexpr Powers<kBits> kPowers;

// The number whose digits of kBits bits are digit(0), ..., digit(count - 1), modulo 36897.
template <int kBits, class Digit>
[[gnu::always_inline]] inline uint32_t remainder_of(int64_t count, Digit digit) {
  alignas(64) uint64_t sums[kPeriod] = {};
  const int64_t remainder = count % kPeriod;
  for (int64_t i = 0; i < remainder; ++i) sums[kPeriod - remainder + i] = digit(i);
  for (int64_t start = remainder; start < count; start += kPeriod) {
    for (int i = 0; i < kPeriod; ++i) sums[i] += digit(start + i);
  }
  uint64_t total = 0;
  for (int i = 0; i < kPeriod; ++i) {
    total += sums[i] % kChecksumModulus * kPowers<kBits>.descending[i];
  }
  return total % kChecksumModulus;
}

// Only the exponent of an infinity or NaN carries into the top bit.
template <class Bits>
Bits carried_exponent(Bits bits) {
  return (bits & 0x7f800000) + 0x00800000;
}

template <bool kBigEndian>
Decoded decode(float* values, int64_t count) {
  uint32_t overflowed = 0;
  const uint32_t sum = remainder_of<32>(count, [&](int64_t i) {
    uint32_t bits = load_as<uint32_t>(values + i);
    if constexpr (kBigEndian) store(values + i, bits = __builtin_bswap32(bits));
    overflowed |= carried_exponent(bits);
    return kBigEndian ? bits : bits << 16 | bits >> 16;  // the half stored first is the higher
  });
  return {sum, overflowed >> 31 == 0};
}

template <bool kBigEndian>
uint32_t sum_words(const char* bytes, int64_t words) {
  return remainder_of<16>(words, [&](int64_t i) -> uint16_t {
    const auto word = load_as<uint16_t>(bytes + 2 * i);
    return kBigEndian ? __builtin_bswap16(word) : word;
  });
}

// Rows are short, so this and the next use the widest vector that a row can fill.
template <int kLanes>
bool copy_words(const char* __restrict from, int64_t count, bool swap, char* __restrict to) {
  if constexpr (kLanes > 1) {
    if (count < kLanes) return copy_words<kLanes / 2>(from, count, swap, to);
  }
  using Words = typename VectorOf<uint32_t, kLanes>::type;
  Words overflowed = {};
  for (int64_t next = 0; next < count; next += kLanes) {
    const int64_t at = 4 * min(next, count - kLanes);  // the last overlaps the one before
    const Words bits = load_as<Words>(from + at), halves = bits << 16 | bits >> 16;
    overflowed |= carried_exponent(bits);
    store(to + at, swap ? (halves & 0x00ff00ff) << 8 | (halves >> 8 & 0x00ff00ff) : bits);
  }
  return max_lane(overflowed) >> 31 == 0;
}

template <int kLanes>
void difference_columns(Block<const float> frames, int64_t count, int64_t width, Regression formula,
                        int64_t begin, int64_t end, Block<float> slopes) {
  if constexpr (kLanes > 1) {
    if (width < kLanes)
      return difference_columns<kLanes / 2>(frames, count, width, formula, begin, end, slopes);
  }
  using Vector = typename VectorOf<float, kLanes>::type;
  for (int64_t t = begin; t < end; ++t) {
    for (int64_t next = 0; next < width; next += kLanes) {
      const int64_t column = min(next, width - kLanes);  // the last overlaps the one before
      const auto at = [&](int64_t frame) {
        return load_as<Vector>(frames.values + frame * frames.stride + column);
      };
      Vector sum = {};
      for (int k = formula.first; k <= formula.last; ++k) {
        sum += float(k) * (at(min(t + k, count - 1)) - at(max<int64_t>(t - k, 0)));
      }
      store(slopes.values + t * slopes.stride + column, sum * formula.scale);
    }
  }
}

}  // namespace

Decoded decode_floats(float* values, int64_t count, bool big_endian) {
  return big_endian ? decode<true>(values, count) : decode<false>(values, count);
}

bool copy_floats(const void* from, int64_t count, bool big_endian, void* to) {
  return copy_words<kFloatLanes>(static_cast<const char*>(from), count, big_endian,
                                 static_cast<char*>(to));
}

uint32_t checksum(const char* bytes, int64_t words, bool big_endian, uint32_t earlier) {
  const uint64_t shifted =
      uint64_t{earlier} * kPowers<16>.descending[kPeriod - 1 - words % kPeriod];
  const uint32_t own = big_endian ? sum_words<true>(bytes, words) : sum_words<false>(bytes, words);
  return (shifted + own) % kChecksumModulus;
}

void cover_columns(const float* frames, int64_t count, int64_t width, float* __restrict lows,
                   float* __restrict highs) {
  for (const float* row = frames; row < frames + count * width; row += width) {
    for (int64_t i = 0; i < width; ++i) {
      lows[i] = min(lows[i], row[i]);
      highs[i] = max(highs[i], row[i]);
    }
  }
}

void quantise(const float* frames, int64_t count, int64_t width, const float* scales,
              const float* offsets, bool big_endian, uint16_t* codes) {
  for (int64_t start = 0; start < count * width; start += width) {
    for (int64_t i = 0; i < width; ++i) {
      // The product is exact in a double, so fusing it with the subtraction changes nothing.
      const double code = static_cast<double>(scales[i]) * frames[start + i] - offsets[i];
      const auto whole = static_cast<int32_t>(code + __builtin_copysign(0.5, code));
      codes[start + i] = static_cast<uint16_t>(min(max(whole, -32767), 32767));
    }
  }
  if (!big_endian) return;
  for (int64_t i = 0; i < count * width; ++i) codes[i] = __builtin_bswap16(codes[i]);
}

bool all_finite(const float* values, int64_t count) {
  uint32_t overflowed = 0;
  for (int64_t i = 0; i < count; ++i) overflowed |= carried_exponent(load_as<uint32_t>(values + i));
  return overflowed >> 31 == 0;
}

void differences(Block<const float> frames, int64_t count, int64_t width, Regression formula,
                 int64_t begin, int64_t end, Block<float> slopes) {
  difference_columns<kFloatLanes>(frames, count, width, formula, begin, end, slopes);
}

}  // namespace visemic::VISEMIC_ISA
