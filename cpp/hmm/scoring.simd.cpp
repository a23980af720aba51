#include "hmm/scoring.simd.hpp"

#include "simd/math.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

// Independent sums, enough to hide the latency of a multiply-add.
constexpr int kTile = 4;
constexpr int kTileFrames = kTile * kFloatLanes;

struct Tile {
  Floats part[kTile] = {};
};

Tile diagonal_distance(const Component& component, const float* x) {
  Tile sum;
  const float* scale = component.terms;
  const float* shift = scale + component.width;
  for (int d = 0; d < component.width; ++d, x += kBlockFrames) {
    for (int i = 0; i < kTile; ++i) {
      const Floats z = load(x + i * kFloatLanes) * scale[d] - shift[d];
      sum.part[i] += z * z;
    }
  }
  return sum;
}

Tile full_distance(const Component& component, const float* x, float* centred) {
  const int width = component.width;
  for (int d = 0; d < width; ++d) {
    for (int i = 0; i < kTileFrames; i += kFloatLanes) {
      store(centred + d * kTileFrames + i, load(x + d * kBlockFrames + i) - component.terms[d]);
    }
  }
  Tile sum;
  const float* factor = component.terms + width;
  for (int row = 0; row < width; ++row) {
    Tile z;
    for (int d = row; d < width; ++d, ++factor) {
      for (int i = 0; i < kTile; ++i) {
        z.part[i] += load(centred + d * kTileFrames + i * kFloatLanes) * *factor;
      }
    }
    for (int i = 0; i < kTile; ++i) sum.part[i] += z.part[i] * z.part[i];
  }
  return sum;
}

Floats largest(const float* column, int count) {
  Floats best = load(column);
  for (int row = 1; row < count; ++row) best = max(best, load(column + row * kBlockFrames));
  return best;
}

// Interleaves the lanes of a and b, from their first halves or their second.
template <int kHalf>
Floats zip(Floats a, Floats b) {
  constexpr int i = kHalf * kFloatLanes / 2, j = i + kFloatLanes;
#if defined(__AVX512F__)
  return __builtin_shufflevector(a, b, i, j, i + 1, j + 1, i + 2, j + 2, i + 3, j + 3, i + 4, j + 4,
                                 i + 5, j + 5, i + 6, j + 6, i + 7, j + 7);
#elif defined(__AVX2__)
  return __builtin_shufflevector(a, b, i, j, i + 1, j + 1, i + 2, j + 2, i + 3, j + 3);
#else
  return __builtin_shufflevector(a, b, i, j, i + 1, j + 1);
#endif
}

// log2(lanes) perfect shuffles transpose a square.
void transpose_square(const float* from, int64_t from_stride, float* to, int64_t to_stride) {
  Floats rows[kFloatLanes];
#pragma GCC unroll 16
  for (int i = 0; i < kFloatLanes; ++i) rows[i] = load(from + i * from_stride);
#pragma GCC unroll 4
  for (int round = 1; round < kFloatLanes; round *= 2) {
    Floats mixed[kFloatLanes];
#pragma GCC unroll 8
    for (int i = 0; i < kFloatLanes / 2; ++i) {
      mixed[2 * i] = zip<0>(rows[i], rows[i + kFloatLanes / 2]);
      mixed[2 * i + 1] = zip<1>(rows[i], rows[i + kFloatLanes / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kFloatLanes; ++i) rows[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < kFloatLanes; ++i) store(to + i * to_stride, rows[i]);
}

}  // namespace

void score_components(const Component* components, int count, StreamRows stream, float* rows) {
  const Floats log_zero = broadcast(kLogZero);
  for (int c = 0; c < count; ++c, rows += kBlockFrames) {
    const Component& component = components[c];
    for (int first = 0; first < kBlockFrames; first += kTileFrames) {
      const Tile distance = component.is_full
                                ? full_distance(component, stream.values + first, stream.scratch)
                                : diagonal_distance(component, stream.values + first);
      for (int i = 0; i < kTile; ++i) {
        const int frame = first + i * kFloatLanes;
        Floats score = max(component.constant - distance.part[i], log_zero);
        if (stream.defined) {
          const float width = static_cast<float>(component.width);
          score = load(stream.defined + frame) == width ? score : log_zero;
        }
        store(rows + frame, score);
      }
    }
  }
}

void log_sum_rows(const float* rows, int count, float* total) {
  for (int frame = 0; frame < kBlockFrames; frame += kFloatLanes) {
    const Floats best = largest(rows + frame, count);
    Floats sum = {};
    for (int row = 0; row < count; ++row)
      sum += exp(load(rows + row * kBlockFrames + frame) - best);
    store(total + frame, best + log(sum));
  }
}

void share_out_rows(float* rows, int count, const float* whole) {
  for (int frame = 0; frame < kBlockFrames; frame += kFloatLanes) {
    float* const column = rows + frame;
    const Floats best = largest(column, count);
    Floats sum = {};
    for (int row = 0; row < count; ++row) {
      const Floats share = exp_or_zero(load(column + row * kBlockFrames) - best);
      store(column + row * kBlockFrames, share);
      sum += share;
    }
    const Floats scale = load(whole + frame) / sum;
    for (int row = 0; row < count; ++row) {
      store(column + row * kBlockFrames, load(column + row * kBlockFrames) * scale);
    }
  }
}

void transpose(const float* from, int64_t from_stride, int rows, int columns, float* to,
               int64_t to_stride) {
  if (rows < kFloatLanes || columns < kFloatLanes) {
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        to[column * to_stride + row] = from[row * from_stride + column];
      }
    }
    return;
  }
  // The last square in each direction overlaps the one before it.
  for (int i = 0; i < rows; i += kFloatLanes) {
    for (int j = 0; j < columns; j += kFloatLanes) {
      const int row = min(i, rows - kFloatLanes), column = min(j, columns - kFloatLanes);
      transpose_square(from + row * from_stride + column, from_stride,
                       to + column * to_stride + row, to_stride);
    }
  }
}

}  // namespace visemic::VISEMIC_ISA
