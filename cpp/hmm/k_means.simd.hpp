#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace visemic {

// For each of a block's frames, given as a row of kBlockFrames values for each dimension, writes
// the first of the nearest centres and the distance to it.
VISEMIC_DECLARE_SIMD(void nearest_centres(const float* block, int width, const double* centres,
                                          int count, int32_t* nearest, double* distances))

}  // namespace visemic
