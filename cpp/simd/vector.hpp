// The vector types of the instruction set being compiled. Include only from *.simd.cpp files.
#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace visemic::VISEMIC_ISA {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif
constexpr int kFloatLanes = kVectorBytes / 4;
constexpr int kDoubleLanes = kVectorBytes / 8;

using Floats = float __attribute__((vector_size(kVectorBytes)));
using Ints = int32_t __attribute__((vector_size(kVectorBytes)));
using Doubles = double __attribute__((vector_size(kVectorBytes)));
using Longs = int64_t __attribute__((vector_size(kVectorBytes)));
// As many lanes as Doubles.
using HalfFloats = float __attribute__((vector_size(kVectorBytes / 2)));
using HalfInts = int32_t __attribute__((vector_size(kVectorBytes / 2)));

// Any power of two of lanes. GCC forgets the size if this typedef is written in place.
template <class Scalar, int kLanes>
struct VectorOf {
  typedef Scalar type __attribute__((vector_size(kLanes * sizeof(Scalar))));
};

// Loads and stores need no alignment.
template <class Vector, class Scalar>
inline Vector load_as(const Scalar* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}
inline Floats load(const float* from) { return load_as<Floats>(from); }
inline Doubles load(const double* from) { return load_as<Doubles>(from); }

template <class Scalar, class Vector>
inline void store(Scalar* to, Vector vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

inline Floats broadcast(float value) { return value - Floats{}; }
inline Doubles broadcast(double value) { return value - Doubles{}; }

inline Doubles widen(HalfFloats x) {
#if defined(__AVX512F__)
  return _mm512_maskz_cvtps_pd(0xff, x);  // GCC splits the generic conversion in two
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(x);
#else
  return __builtin_convertvector(x, Doubles);
#endif
}
inline HalfFloats narrow(Doubles x) { return __builtin_convertvector(x, HalfFloats); }
inline Doubles load_widened(const float* from) { return widen(load_as<HalfFloats>(from)); }

// Two vectors of doubles as one of floats, and back.
inline Floats narrow(Doubles low, Doubles high) {
#if defined(__AVX512F__)
  return __builtin_shufflevector(narrow(low), narrow(high), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11,
                                 12, 13, 14, 15);
#elif defined(__AVX2__)
  return __builtin_shufflevector(narrow(low), narrow(high), 0, 1, 2, 3, 4, 5, 6, 7);
#else
  return __builtin_shufflevector(narrow(low), narrow(high), 0, 1, 2, 3);
#endif
}
template <int kHalf>
inline Doubles widen_half(Floats x) {
  constexpr int i = kHalf * kDoubleLanes;
#if defined(__AVX512F__)
  return widen(__builtin_shufflevector(x, x, i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7));
#elif defined(__AVX2__)
  return widen(__builtin_shufflevector(x, x, i, i + 1, i + 2, i + 3));
#else
  return widen(__builtin_shufflevector(x, x, i, i + 1));
#endif
}

// a > b ? x : y
inline HalfInts if_greater(Doubles a, Doubles b, HalfInts x, HalfInts y) {
#if defined(__AVX512F__)
  return (HalfInts)_mm256_mask_blend_epi32(_mm512_cmp_pd_mask(a, b, _CMP_GT_OQ), (__m256i)y,
                                           (__m256i)x);
#else
  return __builtin_convertvector(a > b, HalfInts) ? x : y;
#endif
}

inline bool any_greater(Doubles a, Doubles b) {
#if defined(__AVX512F__)
  return _mm512_cmp_pd_mask(a, b, _CMP_GT_OQ) != 0;
#elif defined(__AVX2__)
  return _mm256_movemask_pd((__m256d)(a > b)) != 0;
#else
  return (a[0] > b[0]) | (a[1] > b[1]);
#endif
}

inline Doubles lane_numbers() {
  Doubles numbers = {};
  for (int lane = 0; lane < kDoubleLanes; ++lane) numbers[lane] = lane;
  return numbers;
}

template <class T>
inline T max(T a, T b) {
  return a > b ? a : b;
}
template <class T>
inline T min(T a, T b) {
  return a < b ? a : b;
}

template <class Vector>
inline auto sum_lanes(Vector x) {
  auto total = x[0];
  for (unsigned lane = 1; lane < sizeof x / sizeof total; ++lane) total += x[lane];
  return total;
}

template <class Vector>
inline auto max_lane(Vector x) {
  auto best = x[0];
  for (unsigned lane = 1; lane < sizeof x / sizeof best; ++lane) best = max(best, x[lane]);
  return best;
}

}  // namespace visemic::VISEMIC_ISA
