// The vector loops behind Scorer. Every row holds kBlockFrames values, one lane for each frame.
// Only the vectors that hold `frames` are worked on, and the others are left as they were.
#pragma once

#include <cstdint>

#include "hmm/range.hpp"
#include "simd/dispatch.hpp"

namespace visemic {

constexpr int kBlockFrames = 64;

// The logarithm of zero: finite, so that sums and differences of it are never NaN.
constexpr float kLogZero = -1e30f;
// Below this a log probability counts as zero.
constexpr float kLogImpossible = 0.5f * kLogZero;

// A live mixture component, ready to score: log(weight * density) = constant - |z|^2, where
//   diagonal: z_d = x_d * terms[d] - terms[width + d]
//   full:     z = U (x - mean); terms holds the mean, then the upper triangle of U by rows
struct Component {
  const float* terms;
  float constant;
  float log_weight;
  int32_t width;
  int32_t gaussian;
  int32_t position;  // in ModelSet::pdf_gaussians.values
  bool is_full;
};

// One stream of a block of frames.
struct StreamRows {
  const float* values;   // a row for each dimension
  const float* defined;  // multi-space streams only: each frame's number of dimensions
  float* scratch;        // a row for each dimension
};

VISEMIC_DECLARE_SIMD(
    // Writes a row of log(weight * density) for each component.
    void score_components(const Component* components, int count, StreamRows stream, Range frames,
                          float* rows);
    // Writes the logarithm of the sum of the rows' exponentials.
    void log_sum_rows(const float* rows, int count, Range frames, float* total);
    // Replaces rows of logarithms by shares of `whole` in proportion to their exponentials.
    // Here and in give_to_likeliest, a frame that is impossible in every row goes to none. Such
    // frames occur in a stream of weight 0, which cannot keep a path away from them.
    void share_out_rows(float* rows, int count, Range frames, const float* whole);
    // Gives all of `whole` to the first row with the highest density, whatever its weight.
    void give_to_likeliest(const Component* components, float* rows, int count, Range frames,
                           const float* whole);
    // to[column * to_stride + row] = from[row * from_stride + column]
    void transpose(const float* from, int64_t from_stride, int rows, int columns, float* to,
                   int64_t to_stride))

}  // namespace visemic
