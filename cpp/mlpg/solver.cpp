#include "mlpg/solver.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <stdexcept>

#include "support/parallel.hpp"

namespace visemic::mlpg {
namespace {

constexpr int64_t kFirstOverlap = 128, kOverlapGrowth = 4, kOverlapsInPiece = 16;
constexpr double kSeamTolerance = 1e-12;

// What each of two neighbouring pieces made of the frames around the place where they meet.
class Seam {
 public:
  // `frames` has a row of `dimensions` values for each frame that R couples across the seam.
  // Returns false if the other piece has been here too, and differs by more than rounding.
  bool meet(int side, std::span<const double> frames, int dimensions) {
    sides_[side].assign(frames.begin(), frames.end());
    if (arrivals_++ == 0) return true;
    for (int d = 0; d < dimensions; ++d) {
      double size = 0, difference = 0;
      for (size_t i = d; i < frames.size(); i += dimensions) {
        size = std::max(size, std::abs(frames[i]));
        difference = std::max(difference, std::abs(sides_[0][i] - sides_[1][i]));
      }
      if (difference > kSeamTolerance * size) return false;
    }
    return true;
  }

 private:
  std::vector<double> sides_[2];
  std::atomic<int> arrivals_ = 0;
};

int margin(const Problem& problem, const Edge& edge, int window, int side) {
  if (edge.is_undefined) return problem.windows.nonzero_reach(window, side);
  const int64_t known = std::ssize(edge.known) / problem.dimensions;
  return static_cast<int>(std::max<int64_t>(0, problem.windows.reach(window) - known));
}

void check(Outcome outcome) {
  switch (outcome) {
    case Outcome::solved:
      return;
    case Outcome::bad_variance:
      throw std::domain_error("variances must be above zero, and covariances positive definite");
    case Outcome::singular:
      throw std::domain_error(
          "the windows and variances leave the trajectory undetermined: "
          "include the static window [1], with finite variances");
    case Outcome::not_finite:
      throw std::domain_error("a mean, variance or known frame is NaN or out of range");
  }
}

}  // namespace

Extent Problem::extent(int window) const {
  return {margin(*this, before, window, -1), frames - margin(*this, after, window, +1)};
}

Problem Problem::part(int64_t first, int64_t end) const {
  const auto advanced = [&](const void* values, int64_t stride) {
    return static_cast<const char*>(values) +
           first * stride * (gaussians.is_float ? sizeof(float) : sizeof(double));
  };
  Problem result = *this;
  result.gaussians.first = advanced(gaussians.first, gaussians.first_stride);
  result.gaussians.second = advanced(gaussians.second, gaussians.second_stride);
  result.frames = end - first;
  if (first > 0) result.before = {};
  if (end < frames) result.after = {};
  return result;
}

void Problem::copy_neighbours(int side, double* to) const {
  const size_t room = static_cast<size_t>(windows.reach()) * dimensions;
  const auto known = (side < 0 ? before : after).known;
  const size_t count = std::min(room, known.size());
  std::fill_n(to, room, 0.0);
  std::ranges::copy(side < 0 ? known.last(count) : known.first(count),
                    side < 0 ? to + room - count : to);
}

void Solver::solve(const Problem& problem, double* trajectory, int threads) {
  if (problem.frames == 0 || problem.dimensions == 0) return;
  for (int64_t overlap = kFirstOverlap * std::max(1, problem.windows.reach());
       problem.frames >= 2 * kOverlapsInPiece * overlap; overlap *= kOverlapGrowth) {
    if (solve_in_pieces(problem, overlap, trajectory, threads)) return;
  }
  check(solve_whole(problem, trajectory));
}

Outcome Solver::solve_whole(const Problem& problem, double* trajectory) {
  const Windows& windows = problem.windows;
  extents_.resize(windows.count());
  for (int w = 0; w < windows.count(); ++w) extents_[w] = problem.extent(w);
  const size_t side = static_cast<size_t>(windows.reach()) * problem.dimensions;
  neighbours_.resize(2 * side);
  problem.copy_neighbours(-1, neighbours_.data());
  problem.copy_neighbours(+1, neighbours_.data() + side);
  const Band band{problem.gaussians, problem.frames,     problem.dimensions,
                  windows.count(),   windows.reach(),    windows.taps(),
                  extents_.data(),   neighbours_.data(), neighbours_.data() + side};
  const bool is_full = problem.gaussians.is_full;
  scratch_.reserve(
      (is_full ? VISEMIC_SELECT(full_scratch) : VISEMIC_SELECT(diagonal_scratch))(band));
  return (is_full ? VISEMIC_SELECT(solve_full) : VISEMIC_SELECT(solve_diagonal))(
      band, scratch_.data(), trajectory);
}

// A frame's influence dies away with distance, so a long utterance is solved as overlapping pieces,
// which fit in cache and go to different threads. Nothing is assumed: the joined pieces satisfy
// every row of R c = r except those at a seam, where the residual is proportional to the pieces'
// disagreement. If any is more than rounding, this returns false.
bool Solver::solve_in_pieces(const Problem& problem, int64_t overlap, double* trajectory,
                             int threads) {
  const int64_t pieces = problem.frames / (kOverlapsInPiece * overlap);
  const int dimensions = problem.dimensions, coupled = problem.windows.length();
  helpers_.resize(std::max<int64_t>(helpers_.size(), std::min<int64_t>(threads, pieces) - 1));
  std::vector<Seam> seams(pieces + 1);
  std::atomic<bool> agreed = true;
  parallel_for(pieces, threads, [&](int64_t index, int worker) {
    if (!agreed) return;
    const int64_t first = problem.frames * index / pieces;
    const int64_t end = problem.frames * (index + 1) / pieces;
    const int64_t start = std::max<int64_t>(0, first - overlap);
    const Problem piece = problem.part(start, std::min(problem.frames, end + overlap));
    Solver& solver = worker == 0 ? *this : helpers_[worker - 1];
    solver.piece_.reserve(piece.frames * dimensions);
    const auto rows = [&](int64_t from, int64_t to) {
      return std::span(solver.piece_.data() + (from - start) * dimensions,
                       (to - from) * dimensions);
    };
    const auto meets = [&](int64_t seam, int side, int64_t frame) {
      return seam == 0 || seam == pieces ||
             seams[seam].meet(side, rows(frame - coupled, frame + coupled), dimensions);
    };
    if (solver.solve_whole(piece, solver.piece_.data()) == Outcome::solved &&
        meets(index, 1, first) && meets(index + 1, 0, end)) {
      std::ranges::copy(rows(first, end), trajectory + first * dimensions);
    } else {
      agreed = false;
    }
  });
  return agreed;
}

}  // namespace visemic::mlpg
