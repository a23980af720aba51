#include "hmm/accumulate.simd.hpp"

#include "simd/partial.hpp"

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

// Adds the sum over frames of weighted[row + i] * centred[column + lane] to a tile of the matrix.
void add_products(const double* weighted, const double* centred, int count, int width, int row,
                  int column, double* matrix) {
  constexpr int kRows = kScratchUnit;
  const int64_t stride = (width + kScratchUnit - 1) & -kScratchUnit;
  Doubles sums[kRows] = {};
  for (int frame = 0; frame < count; ++frame) {
    const Doubles x = load(centred + frame * stride + column);
    for (int i = 0; i < kRows; ++i) sums[i] += x * weighted[frame * stride + row + i];
  }
  const int lanes = min(kDoubleLanes, width - column);
#pragma GCC unroll 8
  for (int i = 0; i < kRows; ++i) {
    if (row + i >= width) return;
    double* const total = matrix + int64_t{row + i} * width + column;
    store_some(total, load_some(total, lanes) + sums[i], lanes);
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

void add_full_moments(WeightedFrames frames, double* sums, double* scratch) {
  const int width = frames.width;
  const int64_t stride = (width + kScratchUnit - 1) & -kScratchUnit;
  double *const centred = scratch, *const weighted = scratch + frames.count * stride;
  int count = 0;
  for (int frame = 0; frame < frames.count; ++frame) {
    const double weight = frames.weights[frame];
    if (weight == 0) continue;
    for (int d = 0; d < width; d += kDoubleLanes) {
      const int lanes = min(kDoubleLanes, width - d);
      const Doubles x = load_some(frames.values + frame * frames.stride + d, lanes) -
                        load_some(frames.mean + d, lanes);
      store(centred + count * stride + d, x);
      store(weighted + count * stride + d, x * weight);
      store_some(sums + d, load_some(sums + d, lanes) + x * weight, lanes);
    }
    ++count;
  }
  for (int row = 0; row < width; row += kScratchUnit) {
    for (int column = 0; column < width; column += kDoubleLanes) {
      add_products(weighted, centred, count, width, row, column, sums + width);
    }
  }
}

}  // namespace visemic::VISEMIC_ISA
