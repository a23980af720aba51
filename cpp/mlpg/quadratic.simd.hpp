// Quadratics x^T A x / 2 - r^T x in a few consecutive frames, one vector lane for each dimension.
//
// A quadratic in n frames is (n * n + n) rows of `lanes` values: A, of which only the upper
// triangle is used, and then r. `lanes` is the number of dimensions, rounded up with zeros.
#pragma once

#include "simd/dispatch.hpp"

namespace visemic {
namespace mlpg {

constexpr int kLaneMultiple = 8;
constexpr int kMaxSearchReach = 3;

struct Shape {
  int frames;  // 2 * reach
  int lanes;
};

}  // namespace mlpg

VISEMIC_DECLARE_SIMD(
    // One step of the factorisation: adds `term`, a quadratic in one frame more, to `front`, and
    // minimises over the earliest frame. Returns the constant that this leaves.
    double extend_front(mlpg::Shape shape, const double* front, const double* term, double* result);
    // The minimum of first + scale * second, or -infinity. With `mirror`, the second has its frames
    // in reverse order.
    double joint_minimum(mlpg::Shape shape, const double* first, const double* second, double scale,
                         bool mirror))

}  // namespace visemic
