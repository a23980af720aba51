// Affine maps of the features, y = A x + b, through which adapted Gaussians see the data.
#pragma once

#include <cstdint>

#include "hmm/range.hpp"
#include "simd/dispatch.hpp"

namespace visemic {

struct FeatureMap {
  const float* bias;
  const float* columns;  // A, column after column
  // For each i, the indices outside which both row i and column i of A are zero. Neither end falls
  // as i rises.
  const Range* bands;
  int width;
};

VISEMIC_DECLARE_SIMD(
    // Maps a block that has a row of kBlockFrames values for each dimension.
    void map_block(FeatureMap map, const float* rows, float* mapped);
    // Maps frames that lie `stride` apart into consecutive ones.
    void map_frames(FeatureMap map, const float* frames, int64_t stride, int count, float* mapped))

}  // namespace visemic
