#include "neural/tiles.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

// With two vectors, so many rows of sums fill the sixteen registers of AVX2.
constexpr int kTileRows = 6;
// So many vectors of `right` stay in the second-level cache while all of `left` goes by.
constexpr int kCachedVectors = 8;

// Left to itself, a compiler may fuse the two steps in some sizes of tile and not in others.
Floats multiply_add(float a, Floats b, Floats c) {
#if defined(__AVX512F__)
  return _mm512_fmadd_ps(broadcast(a), b, c);
#elif defined(__FMA__)
  return _mm256_fmadd_ps(broadcast(a), b, c);
#else
  return a * b + c;
#endif
}

template <int kRows, int kVectors>
void add_tile(Strided left, Vectors<const float> right, Vectors<float> result, int depth) {
  Floats sums[kRows][kVectors] = {};
  const float* const next_rows = left.values + kRows * left.row_stride;
  for (int k = 0; k < depth; ++k) {
    __builtin_prefetch(next_rows + k * kRows);  // weights seldom fit in the cache
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      const float factor = left.values[row * left.row_stride + k * left.column_stride];
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v)
        sums[row][v] = multiply_add(factor, load(right.at(k, v)), sums[row][v]);
    }
  }
#pragma GCC unroll 8
  for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v)
      store(result.at(row, v), load(result.at(row, v)) + sums[row][v]);
  }
}

// Covers kRows rows with tiles of kVectors, and then with narrower ones.
template <int kRows, int kVectors>
void add_rows(Strided left, Vectors<const float> right, Vectors<float> result, int depth,
              int vectors) {
  int v = 0;
  for (; v + kVectors <= vectors; v += kVectors)
    add_tile<kRows, kVectors>(left, right.from(0, v), result.from(0, v), depth);
  if constexpr (kVectors > 1)
    add_rows<kRows, kVectors / 2>(left, right.from(0, v), result.from(0, v), depth, vectors - v);
}

}  // namespace

void add_tiles(Strided left, Vectors<const float> right, Vectors<float> result, int64_t rows,
               int depth, int vectors) {
  for (int first = 0; first < vectors; first += kCachedVectors) {
    int64_t row = 0;
    const auto cover = [&](auto add, int height) {
      for (; row + height <= rows; row += height) {
        add({left.values + row * left.row_stride, left.row_stride, left.column_stride},
            right.from(0, first), result.from(row, first), depth,
            min(kCachedVectors, vectors - first));
      }
    };
    cover(add_rows<kTileRows, 2>, kTileRows);
    cover(add_rows<2, 4>, 2);
    cover(add_rows<1, 8>, 1);
  }
}

void add_product(Strided left, const float* right, float* result, int64_t rows, int depth,
                 int columns) {
  add_tiles(left, {right, columns, kFloatLanes}, {result, columns, kFloatLanes}, rows, depth,
            columns / kFloatLanes);
}

}  // namespace visemic::VISEMIC_ISA
