// Gales's row-by-row search for the transform W = [A b] that maximises
//
//   Q(W) = occupancy * log |det A| - 1/2 * sum over rows i of (w_i G_i w_i' - 2 w_i k_i')
//
// which is the auxiliary function of CMLLR, and with k = 0 that of MLLRCOV and semi-tied
// covariances. Each step gives one row its best value, so Q never falls.
#pragma once

#include "simd/dispatch.hpp"

namespace visemic {

struct RowProblem {
  int rows;
  int columns;             // the same, or one more for the bias
  const double* inverses;  // each row's inverse of G: (rows, columns, columns), symmetric
  const double* linear;    // k: (rows, columns)
  double occupancy;
};

// Improves `transform` (rows, columns) in place. `cofactors` (rows, rows) is the transposed inverse
// of A, and is kept so. `scratch` has room for (rows + 1, columns).
VISEMIC_DECLARE_SIMD(void maximise_rows(RowProblem problem, int sweeps, double* transform,
                                        double* cofactors, double* scratch))

}  // namespace visemic
