// The expectation step for frames that each have a mixture of their own. Value v belongs to group
// v % groups, and each group has its own posteriors over the components:
//
//   g_c proportional to exp(constant_c - sum over the group of precision (feature - mean)^2 / 2).
#pragma once

#include <cstdint>

namespace visemic::mlpg {

struct FrameMixtures {
  const double *means, *precisions;  // (frames, components, width)
  const double* constants;           // (frames, components, groups)
  int components, width, groups;
};

// Each is (frames, width).
struct Expectation {
  const double* features;
  double* weighted;    // the sum of g * precision * mean
  double* precisions;  // the sum of g * precision
};

// Fills the sums for the frames from `first` up to `end`, and returns their log likelihood.
double expect(const FrameMixtures& mixtures, Expectation frames, int64_t first, int64_t end);

}  // namespace visemic::mlpg
