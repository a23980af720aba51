#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace visemic {

// Overwrites the lower triangle of a symmetric row-major matrix with L, where matrix = L L^T.
// Returns false if the matrix is not positive definite.
inline bool cholesky(std::span<double> matrix, int size) {
  for (int column = 0; column < size; ++column) {
    const double* const above = &matrix[column * size];
    // Four rows at a time, since each sum waits on its own last term. The last row may repeat.
    for (int first = column; first < size; first += 4) {
      double *rows[4], rests[4];
      for (int i = 0; i < 4; ++i) {
        rows[i] = &matrix[std::min(first + i, size - 1) * size];
        rests[i] = rows[i][column];
      }
      for (int k = 0; k < column; ++k) {
        for (int i = 0; i < 4; ++i) rests[i] -= rows[i][k] * above[k];
      }
      if (first == column && !(rests[0] > 0)) return false;
      for (int i = 0; i < std::min(4, size - first); ++i) {
        rows[i][column] = first + i == column ? std::sqrt(rests[i]) : rests[i] / above[column];
      }
    }
  }
  return true;
}

}  // namespace visemic
