#include "adapt/rows.simd.hpp"

#include <cstdint>

#include "simd/partial.hpp"
#include "support/interrupt.simd.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

double dot(const double* a, const double* b, int count) {
  Doubles sums = {};
  int i = 0;
  for (; i + kDoubleLanes <= count; i += kDoubleLanes) sums += load(a + i) * load(b + i);
  double total = 0;
  for (; i < count; ++i) total += a[i] * b[i];
  for (int lane = 0; lane < kDoubleLanes; ++lane) total += sums[lane];
  return total;
}

// product = weights * matrix, for a matrix of (count, columns).
void combine_rows(const double* weights, const double* matrix, int count, int columns,
                  double* product) {
  for (int column = 0; column < columns; column += kDoubleLanes) {
    const int lanes = min(kDoubleLanes, columns - column);
    const auto term = [&](int64_t row) {
      return load_some(matrix + row * columns + column, lanes) * weights[row];
    };
    Doubles even = count % 2 ? term(count - 1) : Doubles{}, odd = {};
    for (int row = 1; row < count; row += 2) {
      even += term(row - 1);
      odd += term(row);
    }
    store_some(product + column, even + odd, lanes);
  }
}

// Sherman and Morrison's update, after `row` of A has changed to `values`.
void update_cofactors(double* cofactors, int size, int row, const double* values) {
  double* const own = cofactors + int64_t{row} * size;
  const double scale = 1 / dot(values, own, size);
  for (int j = 0; j < size; ++j) own[j] *= scale;
  for (int64_t i = 0; i < size; ++i) {
    if (i == row) continue;
    double* const other = cofactors + i * size;
    const double overlap = dot(values, other, size);
    for (int j = 0; j < size; j += kDoubleLanes) {
      const int lanes = min(kDoubleLanes, size - j);
      store_some(other + j, load_some(other + j, lanes) - load_some(own + j, lanes) * overlap,
                 lanes);
    }
  }
}

}  // namespace

void maximise_rows(RowProblem problem, int sweeps, double* transform, double* cofactors,
                   double* scratch) {
  const int rows = problem.rows, columns = problem.columns;
  const auto inverse = [&](int64_t i) { return problem.inverses + i * columns * columns; };
  double *const direction = scratch, *const centres = scratch + columns;
  for (int64_t i = 0; i < rows; ++i)
    combine_rows(problem.linear + i * columns, inverse(i), columns, columns, centres + i * columns);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    check_interrupt();
    for (int i = 0; i < rows; ++i) {
      const double *const own = cofactors + i * rows, *const centre = centres + i * columns;
      combine_rows(own, inverse(i), rows, columns, direction);
      // The step solves a x^2 + b x = occupancy. The root with b's sign gives the higher Q. A tie,
      // as with one Gaussian, must not be left to rounding, which would mirror the features.
      const double a = dot(own, direction, rows), b = dot(own, centre, rows);
      if (!(a > 0)) continue;
      const double root = __builtin_sqrt(b * b + 4 * a * problem.occupancy);
      const double step = 2 * problem.occupancy / (b < -1e-9 * root ? b - root : b + root);
      double* const row = transform + i * columns;
      for (int j = 0; j < columns; ++j) row[j] = centre[j] + step * direction[j];
      update_cofactors(cofactors, rows, i, row);
    }
  }
}

}  // namespace visemic::VISEMIC_ISA
