// The matrix product, on matrices of vectors. Include only from *.simd.cpp files.
#pragma once

#include "neural/product.simd.hpp"
#include "simd/vector.hpp"

namespace visemic::VISEMIC_ISA {

// A matrix whose columns are grouped into vectors. The strides count floats.
template <class Scalar>
struct Vectors {
  Scalar* values;
  int64_t row_stride, vector_stride;

  Scalar* at(int64_t row, int vector) const {
    return values + row * row_stride + vector * vector_stride;
  }
  Vectors from(int64_t row, int vector) const {
    return {at(row, vector), row_stride, vector_stride};
  }
  operator Vectors<const float>() const { return {values, row_stride, vector_stride}; }
};

// result (rows, vectors) += left (rows, depth) * right (depth, vectors)
void add_tiles(Strided left, Vectors<const float> right, Vectors<float> result, int64_t rows,
               int depth, int vectors);

}  // namespace visemic::VISEMIC_ISA
