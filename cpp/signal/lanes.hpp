// Between the rows from `first` of an (end, width) array, and `width` vectors with a lane for each
// of those rows. Include only from *.simd.cpp files.
#pragma once

#include "simd/vector.hpp"

namespace visemic::VISEMIC_ISA {

// Spare lanes repeat the last row.
template <class Scalar, class Vector>
void rows_to_lanes(const Scalar* rows, int width, int64_t first, int64_t end, Vector* values) {
  for (int lane = 0; lane < int{sizeof(Vector) / sizeof(Scalar)}; ++lane) {
    const Scalar* row = rows + min(first + lane, end - 1) * width;
    for (int i = 0; i < width; ++i) values[i][lane] = row[i];
  }
}

template <class Scalar, class Vector>
void lanes_to_rows(const Vector* values, int width, int64_t first, int64_t end, Scalar* rows) {
  for (int lane = 0; lane < min<int64_t>(sizeof(Vector) / sizeof(Scalar), end - first); ++lane) {
    for (int i = 0; i < width; ++i) rows[(first + lane) * width + i] = values[i][lane];
  }
}

}  // namespace visemic::VISEMIC_ISA
