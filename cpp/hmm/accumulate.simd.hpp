#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace visemic {

// Consecutive frames, each with a weight, as seen by one Gaussian.
struct WeightedFrames {
  const float* values;
  int64_t stride;
  const float* weights;
  int count;
  const float* mean;
  int width;
};

constexpr int kScratchUnit = 8;

// Add to one row of Statistics::moments, after its occupancy. `scratch` has two rows for each
// frame, whose width is rounded up to a multiple of kScratchUnit.
VISEMIC_DECLARE_SIMD(void add_diagonal_moments(WeightedFrames frames, double* sums);
                     void add_full_moments(WeightedFrames frames, double* sums, double* scratch))

}  // namespace visemic
