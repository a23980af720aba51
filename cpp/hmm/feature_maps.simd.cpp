#include "hmm/feature_maps.simd.hpp"

#include "hmm/scoring.simd.hpp"
#include "simd/partial.hpp"

namespace visemic::VISEMIC_ISA {

void map_block(FeatureMap map, const float* rows, float* mapped) {
  constexpr int kVectors = 4;
  for (int first = 0; first < kBlockFrames; first += kVectors * kFloatLanes) {
    for (int64_t i = 0; i < map.width; ++i) {
      Floats sums[kVectors];
      for (Floats& sum : sums) sum = broadcast(map.bias[i]);
      for (int64_t j = map.bands[i].begin; j < map.bands[i].end; ++j) {
        const float factor = map.columns[j * map.width + i];
        for (int v = 0; v < kVectors; ++v)
          sums[v] += load(rows + j * kBlockFrames + first + v * kFloatLanes) * factor;
      }
      for (int v = 0; v < kVectors; ++v)
        store(mapped + i * kBlockFrames + first + v * kFloatLanes, sums[v]);
    }
  }
}

void map_frames(FeatureMap map, const float* frames, int64_t stride, int count, float* mapped) {
  constexpr int kFrames = 4;  // these share each load of A; the last frame may repeat
  for (int first = 0; first < count; first += kFrames) {
    int64_t at[kFrames];
    for (int f = 0; f < kFrames; ++f) at[f] = min(first + f, count - 1);
    for (int i = 0; i < map.width; i += kDoubleLanes) {
      const int lanes = min(kDoubleLanes, map.width - i);
      Doubles sums[kFrames];
      for (Doubles& sum : sums) sum = load_some(map.bias + i, lanes);
      for (int64_t j = map.bands[i].begin; j < map.bands[i + lanes - 1].end; ++j) {
        const Doubles column = load_some(map.columns + j * map.width + i, lanes);
        for (int f = 0; f < kFrames; ++f) sums[f] += column * double{frames[at[f] * stride + j]};
      }
      for (int f = 0; f < kFrames; ++f) {
        store_some(mapped + at[f] * map.width + i, __builtin_convertvector(sums[f], HalfFloats),
                   lanes);
      }
    }
  }
}

}  // namespace visemic::VISEMIC_ISA
