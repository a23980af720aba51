// Loads and stores of the first `count` lanes of Doubles, for the ends of rows.
// Include only from *.simd.cpp files.
#pragma once

#include "simd/vector.hpp"

namespace visemic::VISEMIC_ISA {

// Loads `count` values and fills the other lanes with ones.
template <class Scalar>
inline Doubles load_some(const Scalar* from, int count) {
#if defined(__AVX512F__)
  const auto mask = static_cast<__mmask8>((1u << count) - 1);
  if constexpr (sizeof(Scalar) == sizeof(double)) {
    return _mm512_mask_loadu_pd(broadcast(1.0), mask, from);
  } else {
    return widen(_mm256_mask_loadu_ps(_mm256_set1_ps(1), mask, from));
  }
#else
  if (count == kDoubleLanes) {
    if constexpr (sizeof(Scalar) == sizeof(double)) return load(from);
    if constexpr (sizeof(Scalar) == sizeof(float)) return load_widened(from);
  }
#if defined(__AVX2__)
  return Doubles{from[0], count > 1 ? from[1] : 1.0, count > 2 ? from[2] : 1.0, 1.0};
#else
  return Doubles{from[0], 1.0};
#endif
#endif
}

inline void store_some(double* to, Doubles values, int count) {
#if defined(__AVX512F__)
  _mm512_mask_storeu_pd(to, static_cast<__mmask8>((1u << count) - 1), values);
#else
  if (count == kDoubleLanes) return store(to, values);
  for (int lane = 0; lane < kDoubleLanes - 1; ++lane) {
    if (lane < count) to[lane] = values[lane];
  }
#endif
}

inline void store_some(float* to, HalfFloats values, int count) {
#if defined(__AVX512F__)
  _mm256_mask_storeu_ps(to, static_cast<__mmask8>((1u << count) - 1), values);
#else
  if (count == kDoubleLanes) return store(to, values);
  for (int lane = 0; lane < kDoubleLanes - 1; ++lane) {
    if (lane < count) to[lane] = values[lane];
  }
#endif
}

}  // namespace visemic::VISEMIC_ISA
