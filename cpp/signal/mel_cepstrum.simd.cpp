// Newton's method on the mean over frequency of ratio - log ratio, where
//   ratio[k] = periodogram[k] / exp(2 sum over m of c[m] cos(m b[k])).
// With r[m] the mean of ratio * cos(m b), a step d solves
//   sum over n of (r[m + n] + r[|m - n|]) d[n] = r[m] - mean cos(m b).
#include "signal/periodogram.hpp"
#include "simd/math.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

constexpr int kMaxSteps = 60;
// Convergence is quadratic, so what remains after a step this small is near its square.
constexpr float kLastStep = 3e-3f;
// Far from the minimum, as on a pure tone, a whole step can overshoot wildly.
constexpr float kLongestStep = 1;
// Keeps the system positive definite in single precision, without moving the minimum.
constexpr float kRidge = 1e-5f;

template <int kRows>
inline void multiply_rows(const float* matrix, int columns, const Floats* x, Floats* product) {
  Floats sums[kRows] = {};
  for (int k = 0; k < columns; ++k) {
    for (int row = 0; row < kRows; ++row) sums[row] += matrix[row * columns + k] * x[k];
  }
  for (int row = 0; row < kRows; ++row) product[row] = sums[row];
}

void multiply(const float* matrix, int rows, int columns, const Floats* x, Floats* product) {
  constexpr int kBlock = 8;
  if (rows < kBlock) {
    for (int row = 0; row < rows; ++row) {
      multiply_rows<1>(matrix + row * columns, columns, x, product + row);
    }
    return;
  }
  for (int next = 0; next < rows; next += kBlock) {
    const int row = min(next, rows - kBlock);  // the last block overlaps the one before
    multiply_rows<kBlock>(matrix + row * columns, columns, x, product + row);
  }
}

// Overwrites `step`, the right-hand side, with the solution, by Cholesky's method.
// The factor's diagonal holds reciprocals.
void solve(const Floats* r, int size, Floats* factor, Floats* step) {
  for (int column = 0; column < size; ++column) {
    Floats* pivot = factor + column * size;
    Floats diagonal = r[2 * column] + r[0] * (1 + kRidge);
    for (int k = 0; k < column; ++k) {
      diagonal -= pivot[k] * pivot[k];
      step[column] -= pivot[k] * step[k];
    }
    pivot[column] = 1.0f / square_root(max(diagonal, r[0] * kRidge));
    step[column] *= pivot[column];
    for (int row = column + 1; row < size; ++row) {
      Floats* lower = factor + row * size;
      Floats rest = r[row + column] + r[row - column];
      for (int k = 0; k < column; ++k) rest -= lower[k] * pivot[k];
      lower[column] = rest * pivot[column];
    }
  }
  for (int row = size - 1; row >= 0; --row) {
    step[row] *= factor[row * size + row];
    for (int k = 0; k < row; ++k) step[k] -= factor[row * size + k] * step[row];
  }
}

// `work` has room for bins + size (size + 3) vectors.
void minimise(const MelCepstrumBasis& basis, const Floats* log_power, int bins, Floats* work,
              Floats* c) {
  const int size = basis.size;
  Floats *ratio = work, *r = ratio + bins, *step = r + 2 * size, *factor = step + size;
  multiply(basis.fit, size, bins, log_power, c);
  Floats moving = broadcast(1.0f);  // 0 in the lanes that have converged
  for (int steps = 0; steps < kMaxSteps && max_lane(moving) > 0; ++steps) {
    multiply(basis.synthesis, bins, size, c, ratio);
    for (int k = 0; k < bins; ++k) ratio[k] = exp(min(ratio[k] + log_power[k], broadcast(60.0f)));
    multiply(basis.moments, 2 * size - 1, bins, ratio, r);

    // The best gain is known outright: it makes the mean ratio 1.
    c[0] += moving * 0.5f * log(r[0]);
    const Floats gain = 1.0f / r[0];
    for (int m = 0; m < 2 * size - 1; ++m) r[m] *= gain;

    for (int m = 0; m < size; ++m) step[m] = r[m] - basis.flat[m];
    solve(r, size, factor, step);
    Floats length{};
    for (int m = 0; m < size; ++m) length += step[m] * step[m];
    length = square_root(length);
    const Floats share = moving * kLongestStep / max(length, broadcast(kLongestStep));
    for (int m = 0; m < size; ++m) c[m] += length < 1e18f ? share * step[m] : Floats{};
    moving = length > kLastStep ? moving : Floats{};
  }
}

}  // namespace

void mel_cepstra(const Framing& framing, const MelCepstrumBasis& basis, int64_t begin, int64_t end,
                 float* scratch, float* coefficients) {
  const int bins = framing.fft_size / 2 + 1;
  Floats* power = reinterpret_cast<Floats*>(scratch);
  Floats* c = power + bins;
  for (int64_t first = begin; first < end; first += kFloatLanes) {
    periodogram(framing, first, power);
    for (int k = 0; k < bins; ++k) power[k] = log(power[k] + basis.floor);
    minimise(basis, power, bins, c + basis.size, c);
    lanes_to_rows(c, basis.size, first, end, coefficients);
  }
}

}  // namespace visemic::VISEMIC_ISA
