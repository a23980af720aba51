// Passes over whole files of frames.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace visemic {

// HTK's checksum is the file's 16-bit words, read as one number, modulo this.
constexpr uint32_t kChecksumModulus = 36897;

// Some columns of consecutive frames.
template <class T>
struct Block {
  T* values;
  int64_t stride;
};

// scale * sum over k = first..last of k * (x[t + k] - x[t - k])
struct Regression {
  int first, last;
  float scale;
};

struct Decoded {
  uint32_t checksum;
  bool all_finite;
};

VISEMIC_DECLARE_SIMD(
    // Turns floats as stored in a file into this machine's, in place.
    Decoded decode_floats(float* values, int64_t count, bool big_endian);

    // Copies floats to or from a file's byte order. Neither side need be aligned. When `from` is
    // in this machine's order, the result says whether all its values are finite.
    bool copy_floats(const void* from, int64_t count, bool big_endian, void* to);

    // The checksum of 16-bit words as stored in a file, after words whose checksum is `earlier`.
    uint32_t checksum(const char* bytes, int64_t words, bool big_endian, uint32_t earlier);

    // Widens [lows, highs] to cover each column of frames of shape (count, width).
    void cover_columns(const float* frames, int64_t count, int64_t width, float* lows,
                       float* highs);

    // codes = scales * frames - offsets, rounded half away from zero and stored in 16 bits.
    void quantise(const float* frames, int64_t count, int64_t width, const float* scales,
                  const float* offsets, bool big_endian, uint16_t* codes);

    bool all_finite(const float* values, int64_t count);

    // Fills rows [begin, end). Repeats the end frames. Both blocks are (count, width).
    void differences(Block<const float> frames, int64_t count, int64_t width, Regression formula,
                     int64_t begin, int64_t end, Block<float> slopes))

using CopyFloats = decltype(&baseline::copy_floats);

}  // namespace visemic
