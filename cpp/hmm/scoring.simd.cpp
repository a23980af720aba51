#include "hmm/scoring.simd.hpp"

#include "simd/math.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

// The most vectors of frames that are scored together.
constexpr int kWidestTile = 4;

int first_of_vector(int frame) { return frame & -kFloatLanes; }

template <int kVectors>
struct Tile {
  Floats part[kVectors] = {};

  void add_squares(const Tile& z) {
    for (int i = 0; i < kVectors; ++i) part[i] += z.part[i] * z.part[i];
  }
  void add_multiple(const float* x, float factor) {
    for (int i = 0; i < kVectors; ++i) part[i] += load(x + i * kFloatLanes) * factor;
  }
};

// Odd and even dimensions are summed apart, to hide the latency of a multiply-add.
template <int kVectors>
Tile<kVectors> diagonal_distance(const Component& component, const float* x) {
  const int width = component.width;
  const auto deviation = [&](int64_t d) {
    Tile<kVectors> z;
    for (int i = 0; i < kVectors; ++i) {
      z.part[i] = load(x + d * kBlockFrames + i * kFloatLanes) * component.terms[d] -
                  component.terms[width + d];
    }
    return z;
  };
  Tile<kVectors> even, odd;
  for (int64_t d = 1; d < width; d += 2) {
    even.add_squares(deviation(d - 1));
    odd.add_squares(deviation(d));
  }
  if (width % 2) even.add_squares(deviation(width - 1));
  for (int i = 0; i < kVectors; ++i) even.part[i] += odd.part[i];
  return even;
}

// Two rows of U at a time share each load of the frames.
template <int kVectors>
Tile<kVectors> full_distance(const Component& component, const float* x, float* centred) {
  constexpr int64_t kFrames = kVectors * kFloatLanes;
  const int width = component.width;
  for (int d = 0; d < width; ++d) {
    for (int i = 0; i < kFrames; i += kFloatLanes) {
      store(centred + d * kFrames + i, load(x + d * kBlockFrames + i) - component.terms[d]);
    }
  }
  Tile<kVectors> sum;
  const float* upper = component.terms + width;
  for (int length = width; length > 0; length -= 2) {
    const float* const lower = upper + length - 1;  // indexed like `upper`, from 1
    const float* const rest = centred + (width - length) * kFrames;
    Tile<kVectors> first, second;
    first.add_multiple(rest, upper[0]);
    for (int64_t d = 1; d < length; ++d) {
      first.add_multiple(rest + d * kFrames, upper[d]);
      second.add_multiple(rest + d * kFrames, lower[d]);
    }
    sum.add_squares(first);
    sum.add_squares(second);
    upper = lower + length;
  }
  return sum;
}

// Scores the first of `frames`, which start a vector, in the widest tile that they reach into.
template <int kVectors>
void score_tile(const Component* components, int count, StreamRows stream, Range frames,
                float* rows) {
  const int first = frames.begin;
  if constexpr (kVectors > 1) {
    if (frames.end - first <= (kVectors - 1) * kFloatLanes)
      return score_tile<kVectors - 1>(components, count, stream, frames, rows);
  }
  const Floats log_zero = broadcast(kLogZero);
  for (int c = 0; c < count; ++c, rows += kBlockFrames) {
    const Component component = components[c];
    const float* const x = stream.values + first;
    const auto distance = component.is_full ? full_distance<kVectors>(component, x, stream.scratch)
                                            : diagonal_distance<kVectors>(component, x);
    for (int i = 0; i < kVectors; ++i) {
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

void score_components(const Component* components, int count, StreamRows stream, Range frames,
                      float* rows) {
  for (frames.begin = first_of_vector(frames.begin); frames.begin < frames.end;
       frames.begin += kWidestTile * kFloatLanes) {
    score_tile<kWidestTile>(components, count, stream, frames, rows);
  }
}

void log_sum_rows(const float* rows, int count, Range frames, float* total) {
  for (int frame = first_of_vector(frames.begin); frame < frames.end; frame += kFloatLanes) {
    const Floats best = largest(rows + frame, count);
    Floats sum = {};
    for (int row = 0; row < count; ++row)
      sum += exp(load(rows + row * kBlockFrames + frame) - best);
    store(total + frame, best + log(sum));
  }
}

void share_out_rows(float* rows, int count, Range frames, const float* whole) {
  for (int frame = first_of_vector(frames.begin); frame < frames.end; frame += kFloatLanes) {
    float* const column = rows + frame;
    const Floats best = largest(column, count);
    Floats sum = {};
    for (int row = 0; row < count; ++row) {
      const Floats share = exp_or_zero(load(column + row * kBlockFrames) - best);
      store(column + row * kBlockFrames, share);
      sum += share;
    }
    const Floats scale = best > kLogImpossible ? load(whole + frame) / sum : Floats{};
    for (int row = 0; row < count; ++row) {
      store(column + row * kBlockFrames, load(column + row * kBlockFrames) * scale);
    }
  }
}

void give_to_likeliest(const Component* components, float* rows, int count, Range frames,
                       const float* whole) {
  for (int frame = first_of_vector(frames.begin); frame < frames.end; frame += kFloatLanes) {
    float* const column = rows + frame;
    Floats best = broadcast(kLogImpossible);
    Ints likeliest = -1 - Ints{};
    for (int row = 0; row < count; ++row) {
      const Floats density = load(column + row * kBlockFrames) - components[row].log_weight;
      likeliest = density > best ? row - Ints{} : likeliest;
      best = max(best, density);
    }
    for (int row = 0; row < count; ++row) {
      store(column + row * kBlockFrames, likeliest == row ? load(whole + frame) : Floats{});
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
