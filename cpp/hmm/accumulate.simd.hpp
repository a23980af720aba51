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

// Add to one row of Statistics::moments, after its occupancy. `centred` is scratch for a frame.
VISEMIC_DECLARE_SIMD(void add_diagonal_moments(WeightedFrames frames, double* sums);
                     void add_full_moments(WeightedFrames frames, double* sums, double* centred))

}  // namespace visemic
