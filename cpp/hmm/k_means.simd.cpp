#include "hmm/k_means.simd.hpp"

#include "hmm/scoring.simd.hpp"
#include "simd/vector.hpp"

namespace visemic::VISEMIC_ISA {

// The halves of a new split are so close that single precision could not tell which is nearer.
void nearest_centres(const float* block, int width, const double* centres, int count,
                     int32_t* nearest, double* distances) {
  constexpr int kTile = 4;
  for (int first = 0; first < kBlockFrames; first += kTile * kDoubleLanes) {
    Doubles least[kTile];
    Longs best[kTile] = {};
    for (Doubles& part : least) part = broadcast(__builtin_inf());
    for (int64_t k = 0; k < count; ++k) {
      Doubles squares[kTile] = {};
      for (int64_t d = 0; d < width; ++d) {
        for (int i = 0; i < kTile; ++i) {
          const Doubles x = load_widened(block + d * kBlockFrames + first + i * kDoubleLanes) -
                            centres[k * width + d];
          squares[i] += x * x;
        }
      }
      for (int i = 0; i < kTile; ++i) {
        best[i] = squares[i] < least[i] ? k - Longs{} : best[i];
        least[i] = min(squares[i], least[i]);
      }
    }
    for (int i = 0; i < kTile; ++i) {
      store(nearest + first + i * kDoubleLanes, __builtin_convertvector(best[i], HalfInts));
      store(distances + first + i * kDoubleLanes, least[i]);
    }
  }
  for (int frame = 0; frame < kBlockFrames; ++frame)
    distances[frame] = __builtin_sqrt(distances[frame]);
}

}  // namespace visemic::VISEMIC_ISA
