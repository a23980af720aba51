// A matrix product for running networks. Unlike BLAS it copies neither matrix, which would cost as
// much as the product itself on a second of speech. Each sum is made in the same order whatever the
// shapes are, so a stream's result does not depend on its pieces.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace visemic {

// A number of columns that suits every instruction set.
constexpr int kColumnMultiple = 16;

// Element (i, j) is values[i * row_stride + j * column_stride].
struct Strided {
  const float* values;
  int64_t row_stride, column_stride;
};

// result (rows, columns) += left (rows, depth) * right (depth, columns), where `right` and `result`
// are contiguous, and `columns` is a multiple of kColumnMultiple.
VISEMIC_DECLARE_SIMD(void add_product(Strided left, const float* right, float* result, int64_t rows,
                                      int depth, int columns))

}  // namespace visemic
