// The vector loops behind Solver.
//
// Both keep a "front": the part of R and r that belongs to the 2 * reach + 1 frames under the
// windows. Each step adds one frame's terms to it, eliminates its earliest frame and shifts it.
// A known frame is substituted instead of eliminated, which is what builds the vector b.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace visemic {
namespace mlpg {

// One Gaussian for each frame, over windows * dimensions values, window after window.
struct Gaussians {
  const void* first;     // means; or if is_natural, precision times mean
  const void* second;    // variances or covariance matrices; or if is_natural, their inverses
  int64_t first_stride;  // in values, from one frame to the next
  int64_t second_stride;
  bool is_float = false;  // else double
  bool is_natural = false;
  bool is_full = false;
};

// The frames on which a window counts: from `first` up to `end`.
struct Extent {
  int64_t first, end;
};

struct Band {
  Gaussians gaussians;
  int64_t frames;
  int dimensions, windows, reach;
  const double* taps;     // (windows, 2 * reach + 1)
  const Extent* extents;  // (windows)
  const double* before;   // (reach, dimensions), zero where not known
  const double* after;
};

enum class Outcome { solved, bad_variance, singular, not_finite };

// A pivot this much smaller than its diagonal element of R is rounding noise.
constexpr double kSmallestPivot = 1e-14;

}  // namespace mlpg

VISEMIC_DECLARE_SIMD(
    // Each solver writes (frames, dimensions) values, using aligned scratch of the size given.
    int64_t diagonal_scratch(const mlpg::Band& band);
    mlpg::Outcome solve_diagonal(const mlpg::Band& band, double* scratch, double* trajectory);
    int64_t full_scratch(const mlpg::Band& band);
    mlpg::Outcome solve_full(const mlpg::Band& band, double* scratch, double* trajectory))

}  // namespace visemic
