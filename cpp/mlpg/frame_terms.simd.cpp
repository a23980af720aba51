#include "mlpg/frame_terms.simd.hpp"

#include "simd/partial.hpp"

namespace visemic::VISEMIC_ISA {

void add_diagonal(const mlpg::WeightedDiagonal& gaussian, mlpg::Columns<double> rows, int gap) {
  const float* const weights = gaussian.weights;
  const int64_t frames = gaussian.frames;
  for (int first = 0; first < gaussian.width; first += kDoubleLanes) {
    const int count = min(kDoubleLanes, gaussian.width - first);
    const Doubles precision = 1 / load_some(gaussian.variance + first, count);
    const Doubles weighted = precision * load_some(gaussian.mean + first, count);
    double* row = rows.values + first;
    for (int64_t t = 0; t < frames; ++t, row += rows.stride) {
      if (const double weight = weights[t]; weight > 0) {
        store_some(row, load_some(row, count) + weight * weighted, count);
        store_some(row + gap, load_some(row + gap, count) + weight * precision, count);
      }
    }
  }
}

void add_scaled(double* __restrict to, const double* __restrict from, double scale, int64_t count) {
  for (int64_t i = 0; i < count; ++i) to[i] += scale * from[i];
}

void apply_window(const double* taps, int reach, const double* trajectory, int64_t frames,
                  int dimensions, mlpg::Columns<float> features) {
  for (int64_t t = 0; t < frames; ++t) {
    const int64_t earliest = max<int64_t>(0, t - reach), latest = min(frames - 1, t + reach);
    for (int first = 0; first < dimensions; first += kDoubleLanes) {
      const int count = min(kDoubleLanes, dimensions - first);
      Doubles sum = {};
      for (int64_t u = earliest; u <= latest; ++u) {
        sum += taps[u - t + reach] * load_some(trajectory + u * dimensions + first, count);
      }
      store_some(features.values + t * features.stride + first, narrow(sum), count);
    }
  }
}

}  // namespace visemic::VISEMIC_ISA
