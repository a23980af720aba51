// Single-precision exp and log on Floats or HalfFloats, to about 2e-7 relative.
// Include only from *.simd.cpp files.
#pragma once

#include "simd/vector.hpp"

namespace visemic::VISEMIC_ISA {

constexpr float kLog2 = 0.693147181f;

// Arguments under -87 count as -87, so the result is never zero or subnormal. x < 88.
template <class Vector>
inline Vector exp(Vector x) {
  using Bits = decltype(x < x);
  // Adding 1.5 * 2^23 leaves the nearest whole number in the low bits.
  constexpr float kRounder = 12582912.0f;
  x = max(x, -87.0f - Vector{});
  const Vector shifted = x * (1 / kLog2) + kRounder;
  const Vector power = shifted - kRounder;
  // log 2 in two parts, the first exact in a few bits.
  const Vector r = (x - power * 0.693359375f) + power * 2.12194440e-4f;
  const Vector r2 = r * r;
  const Vector high = (1.0f / 24 + r * (1.0f / 120)) + r2 * (1.0f / 720);
  const Vector series = (1.0f + r) + r2 * ((0.5f + r * (1.0f / 6)) + r2 * high);
  return (Vector)((Bits)series + ((Bits)shifted << 23));
}

// Zero below e^least, so that what is impossible stays so and products never turn subnormal.
template <class Vector>
inline Vector exp_or_zero(Vector x, float least = -40.0f) {
  return x > least ? exp(x) : Vector{};
}

// x must be positive and normal.
template <class Vector>
inline Vector log(Vector x) {
  using Bits = decltype(x < x);
  constexpr int32_t kRootHalfBits = 0x3f3504f3;
  // x = m * 2^power with m between sqrt(1/2) and sqrt(2); log m = 2 atanh((m - 1) / (m + 1)).
  const Bits power = ((Bits)x - kRootHalfBits) >> 23;
  const Vector m = (Vector)((Bits)x - power * (1 << 23));
  const Vector s = (m - 1.0f) / (m + 1.0f);
  const Vector s2 = s * s;
  const Vector series = (2.0f + s2 * (2.0f / 3)) + s2 * s2 * (2.0f / 5 + s2 * (2.0f / 7));
  return s * series + __builtin_convertvector(power, Vector) * kLog2;
}

}  // namespace visemic::VISEMIC_ISA
