// The vector loops behind FrameTerms.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace visemic {
namespace mlpg {

// Rows of a matrix whose other columns belong to someone else.
template <class T>
struct Columns {
  T* values;
  int64_t stride;
};

struct WeightedDiagonal {
  const float* mean;
  const float* variance;
  int width;
  const float* weights;  // one for each frame
  int64_t frames;
};

}  // namespace mlpg

VISEMIC_DECLARE_SIMD(
    // Adds weight * mean / variance to each row, and weight / variance `gap` columns further on.
    void add_diagonal(const mlpg::WeightedDiagonal& gaussian, mlpg::Columns<double> rows, int gap);
    // to += scale * from
    void add_scaled(double* to, const double* from, double scale, int64_t count);
    // Applies one centred window to (frames, dimensions) values, counting zeros beyond the ends.
    void apply_window(const double* taps, int reach, const double* trajectory, int64_t frames,
                      int dimensions, mlpg::Columns<float> features))

}  // namespace visemic
