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

// A view of rows of floats or doubles.
struct Table {
  const void* values;
  int64_t stride;    // in values, from one row to the next
  int64_t step = 1;  // and from one column to the next
};

// Gaussians over windows * dimensions values, window after window.
struct Gaussians {
  Table first;                    // means; or if is_natural, precision times mean
  Table second;                   // variances or covariances; or if is_natural, their inverses
  const int32_t* rows = nullptr;  // which one each frame has; if null, each has its own
  bool is_float = false;          // else double
  bool is_natural = false;
  bool is_full = false;  // then a row of `second` is a whole matrix

  // Vector code may call these because no copy of them is left for the linker to share.
  [[gnu::always_inline]] int64_t row(int64_t frame) const { return rows ? rows[frame] : frame; }
  [[gnu::always_inline]] double value(const Table& table, int64_t row, int64_t column) const {
    const int64_t index = row * table.stride + column * table.step;
    return is_float ? static_cast<const float*>(table.values)[index]
                    : static_cast<const double*>(table.values)[index];
  }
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
  const double* before;   // (reach, pieces * dimensions), zero where not known
  const double* after;
  // Narrow diagonal problems fill a vector's lanes by being solved side by side: each is like the
  // first, but starts `piece_shift` frames after the one before. Gaussians::rows must be null.
  int pieces;
  int64_t piece_shift;
};

enum class Outcome { solved, bad_variance, singular, not_finite };

// A pivot under its diagonal element of R times this, for each frame, is rounding noise.
constexpr double kSmallestPivot = 1e-14;

}  // namespace mlpg

VISEMIC_DECLARE_SIMD(
    int vector_lanes();
    // Each solver writes (frames, pieces * dimensions) values, using aligned scratch of this size.
    int64_t diagonal_scratch(const mlpg::Band& band);
    mlpg::Outcome solve_diagonal(const mlpg::Band& band, double* scratch, double* trajectory);
    int64_t full_scratch(const mlpg::Band& band);
    mlpg::Outcome solve_full(const mlpg::Band& band, double* scratch, double* trajectory))

}  // namespace visemic
