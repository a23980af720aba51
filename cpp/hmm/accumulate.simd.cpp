#include "hmm/accumulate.simd.hpp"

#include "simd/vector.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

// Sums kVectors vectors of dimensions from `first`; of the first vector, only lanes from `skip`.
template <int kVectors>
void add_columns(const WeightedFrames& frames, int first, int skip, double* sums) {
  Doubles mean[kVectors], sum[kVectors] = {}, squares[kVectors] = {};
  for (int i = 0; i < kVectors; ++i) mean[i] = load_widened(frames.mean + first + i * kDoubleLanes);
  const float* x = frames.values + first;
  for (int frame = 0; frame < frames.count; ++frame, x += frames.stride) {
    const double weight = frames.weights[frame];
    for (int i = 0; i < kVectors; ++i) {
      const Doubles centred = load_widened(x + i * kDoubleLanes) - mean[i];
      const Doubles weighted = centred * weight;
      sum[i] += weighted;
      squares[i] += weighted * centred;
    }
  }
  const Longs is_new = lane_numbers() >= static_cast<double>(skip);
  sum[0] = is_new ? sum[0] : Doubles{};
  squares[0] = is_new ? squares[0] : Doubles{};
  for (int i = 0; i < kVectors; ++i) {
    double* const total = sums + first + i * kDoubleLanes;
    store(total, load(total) + sum[i]);
    store(total + frames.width, load(total + frames.width) + squares[i]);
  }
}

void add_narrow(const WeightedFrames& frames, double* sums) {
  for (int d = 0; d < frames.width; ++d) {
    double sum = 0, squares = 0;
    for (int frame = 0; frame < frames.count; ++frame) {
      const double centred = double{frames.values[frame * frames.stride + d]} - frames.mean[d];
      sum += frames.weights[frame] * centred;
      squares += frames.weights[frame] * centred * centred;
    }
    sums[d] += sum;
    sums[frames.width + d] += squares;
  }
}

}  // namespace

void add_diagonal_moments(WeightedFrames frames, double* sums) {
  if (frames.width < kDoubleLanes) return add_narrow(frames, sums);
  int done = 0;
  for (; done + 4 * kDoubleLanes <= frames.width; done += 4 * kDoubleLanes) {
    add_columns<4>(frames, done, 0, sums);
  }
  for (; done < frames.width; done += kDoubleLanes) {
    const int first = min(done, frames.width - kDoubleLanes);  // the last vector overlaps
    add_columns<1>(frames, first, done - first, sums);
  }
}

void add_full_moments(WeightedFrames frames, double* __restrict sums, double* __restrict centred) {
  const int width = frames.width;
  for (int frame = 0; frame < frames.count; ++frame) {
    const double weight = frames.weights[frame];
    if (weight == 0) continue;
    for (int d = 0; d < width; ++d) {
      centred[d] = double{frames.values[frame * frames.stride + d]} - frames.mean[d];
      sums[d] += weight * centred[d];
    }
    for (int row = 0; row < width; ++row) {
      const double weighted = weight * centred[row];
      for (int d = 0; d < width; ++d) sums[width + row * width + d] += weighted * centred[d];
    }
  }
}

}  // namespace visemic::VISEMIC_ISA
