// Maximum-likelihood parameter generation. With c the trajectory, (frames, dimensions), the windows
// turn it into the observations W c - b, where -b is what known neighbouring frames contribute.
// Given each frame's mean m and precision P, the likeliest trajectory solves
//
//   R c = r,   R = W^T P W,   r = W^T P (m + b).
//
// R is block-banded, so an L D L^T factorisation takes time linear in the number of frames.
// A window that would reach a frame that is neither solved for nor known has no weight.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mlpg/solver.simd.hpp"
#include "mlpg/windows.hpp"
#include "support/buffer.hpp"

namespace visemic::mlpg {

// What lies beyond one end of the frames to solve for.
struct Edge {
  std::span<const double> known = {};  // whole frames, in time order
  // An undefined frame of a multi-space stream: taps of zero may reach it.
  bool is_undefined = false;
};

struct Problem {
  const Windows& windows;
  Gaussians gaussians;
  int64_t frames;
  int dimensions;
  Edge before = {}, after = {};

  Extent extent(int window) const;
  // The frames from `first` up to `end`, between the same edges.
  Problem part(int64_t first, int64_t end) const;
  // A value of a frame just outside, before 0 or from `frames` on; zero if it is not known.
  double neighbour(int64_t frame, int dimension) const;
};

// Keeps its working memory from one problem to the next.
class Solver {
 public:
  // Writes (frames, dimensions) values. Throws std::domain_error if there is no one solution.
  void solve(const Problem& problem, double* trajectory, int threads = 1);

 private:
  struct Division;

  Outcome solve_side_by_side(const Problem& problem, int pieces, int64_t shift, double* values);
  bool solve_in_pieces(const Problem& problem, Division division, double* trajectory, int threads);

  Buffer<double> scratch_, piece_;
  std::vector<Extent> extents_;
  std::vector<double> neighbours_;
  std::vector<Solver> helpers_;  // one for each further thread
};

}  // namespace visemic::mlpg
