#pragma once

#include <cmath>
#include <span>

namespace visemic {

// Overwrites the lower triangle of a symmetric row-major matrix with L, where matrix = L L^T.
// Returns false if the matrix is not positive definite.
inline bool cholesky(std::span<double> matrix, int size) {
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column <= row; ++column) {
      double rest = matrix[row * size + column];
      for (int k = 0; k < column; ++k) rest -= matrix[row * size + k] * matrix[column * size + k];
      if (column == row && !(rest > 0)) return false;
      matrix[row * size + column] =
          column == row ? std::sqrt(rest) : rest / matrix[column * size + column];
    }
  }
  return true;
}

}  // namespace visemic
