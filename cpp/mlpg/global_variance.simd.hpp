// The vector loops behind restore_variance. Lanes run along time, over series of `count` values
// that have zeros on both sides: a whole vector's worth, and as many as the windows are long.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace visemic {
namespace mlpg {

struct Moments {
  double mean, variance;
};

// The part of R that couples one dimension to another, as series `stride` apart, one for each lag.
struct Coupling {
  const double* later;    // element t: the one's frame t with the other's frame t + lag
  const double* earlier;  // element t: the other's frame t with the one's frame t + lag
  int lags;
  int64_t stride;
};

// With x = c - mean, the gradient is weight * (r - R c) - counted * pull * x. Newton's method
// divides it by weight * R's diagonal + flat + curved * x^2.
struct Climber {
  const double *values, *right, *counted;
  const double* diagonal;  // null for steepest ascent
  double mean, weight, pull, flat, curved;
};

struct Slope {
  double fit;             // 2 c^T r - c^T R c
  double squared_length;  // of the direction
};

}  // namespace mlpg

VISEMIC_DECLARE_SIMD(
    // Of the values where `counted` is 1, and not 0; `share` is one over their number.
    mlpg::Moments counted_moments(const double* values, const double* counted, double share,
                                  int64_t count);
    // rest = from - coupling * values
    void subtract_coupled(const double* from, const mlpg::Coupling& coupling, const double* values,
                          int64_t count, double* rest);
    // Turns r - R c into the direction, in place.
    mlpg::Slope find_direction(const mlpg::Climber& climber, int64_t count, double* direction))

}  // namespace visemic
