// How the diagonal solver fills a group of lanes from a table. Include only from *.simd.cpp files.
#pragma once

#include "mlpg/solver.simd.hpp"
#include "simd/partial.hpp"

namespace visemic::VISEMIC_ISA {

// Every group of lanes takes this many steps in turn, so the input is read from memory once.
constexpr int kBlockSteps = 16;

inline int lane_count(const mlpg::Band& band) { return band.pieces * band.dimensions; }

// Reads a group's lanes where they lie side by side.
template <class Scalar>
struct Adjacent {
  Adjacent(const mlpg::Band& band, const mlpg::Table& table, int group)
      : values(static_cast<const Scalar*>(table.values) + group * kDoubleLanes),
        stride(table.stride),
        count(min(kDoubleLanes, band.dimensions - group * kDoubleLanes)) {}

  Doubles operator()(int64_t row, int column) const {
    __builtin_prefetch(values + (row + kBlockSteps) * stride + column);
    return load_some(values + row * stride + column, count);
  }

  const Scalar* values;
  int64_t stride;
  int count;
};

// Reads them from several pieces, or from columns that lie apart. Spare lanes repeat the last.
template <class Scalar>
struct Scattered {
  Scattered(const mlpg::Band& band, const mlpg::Table& table, int group)
      : stride(table.stride),
        step(table.step),
        is_in_halves(step == 1 && band.pieces == 2 && band.dimensions == kHalf) {
    for (int i = 0; i < kDoubleLanes; ++i) {
      const int lane = min(group * kDoubleLanes + i, lane_count(band) - 1);
      starts[i] = static_cast<const Scalar*>(table.values) + lane % band.dimensions * step +
                  lane / band.dimensions * band.piece_shift * stride;
    }
  }

  Doubles operator()(int64_t row, int column) const { return gather(row * stride + column * step); }

  template <int... kLane>
  Doubles gather(int64_t index) const {
    if constexpr (sizeof...(kLane) < kDoubleLanes) {
      return gather<kLane..., sizeof...(kLane)>(index);
    } else {
      using Whole = typename VectorOf<Scalar, kDoubleLanes>::type;
      using Half = typename VectorOf<Scalar, kHalf>::type;
      const auto half = [&](int lane) { return load_as<Half>(starts[lane] + index); };
      const Whole values = is_in_halves ? __builtin_shufflevector(half(0), half(kHalf), kLane...)
                                        : Whole{starts[kLane][index]...};
      if constexpr (sizeof(Scalar) == sizeof(float)) return widen(values);
      if constexpr (sizeof(Scalar) == sizeof(double)) return values;
    }
  }

  static constexpr int kHalf = kDoubleLanes / 2;
  const Scalar* starts[kDoubleLanes];
  int64_t stride, step;
  bool is_in_halves;
};

}  // namespace visemic::VISEMIC_ISA
