#include "mlpg/solver.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "support/parallel.hpp"

namespace visemic::mlpg {
namespace {

constexpr int64_t kLeastOverlap = 128, kOverlapGrowth = 4, kOverlapsInPiece = 16;
constexpr int64_t kLeastValuesInRound = 16'000;  // fewer fit in cache undivided
constexpr double kMemoriesInOverlap = 40;
constexpr double kSeamTolerance = 1e-12;

// What each of two neighbouring pieces made of the frames around the place where they meet.
class Seam {
 public:
  // Takes a row of `dimensions` values for each frame that R couples across the seam.
  // Returns false if the other piece has been here too, and differs by more than rounding.
  bool meet(int side, std::vector<double> rows, int dimensions) {
    const auto& frames = sides_[side] = std::move(rows);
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

// Copies `count` rows of `width` values that start `stride` apart.
void copy_rows(const double* from, int64_t count, int stride, int width, double* to) {
  if (width == stride) return void(std::copy_n(from, count * width, to));
  int d = 0;
  const auto copy_columns = [&](auto columns) {
    for (; d + columns <= width; d += columns) {
      for (int64_t t = 0; t < count; ++t) {
        std::memcpy(to + t * width + d, from + t * stride + d, columns * sizeof(double));
      }
    }
  };
  copy_columns(std::integral_constant<int, 4>());
  copy_columns(std::integral_constant<int, 2>());
  copy_columns(std::integral_constant<int, 1>());
}

// Guesses, from a few frames, over how many a frame's influence falls by a factor of e: the root of
// the precision of the slope over that of the level. It is infinite if only slopes are given.
double memory_in_frames(const Problem& problem) {
  constexpr int kSamples = 8;
  const Gaussians& source = problem.gaussians;
  const Windows& windows = problem.windows;
  const int dimensions = problem.dimensions, width = windows.count() * dimensions;
  std::vector<double> levels(dimensions), slopes(dimensions);
  for (int w = 0; w < windows.count(); ++w) {
    double level = 0, slope = 0;
    for (int i = -windows.reach(w); i <= windows.reach(w); ++i) {
      level += windows.tap(w, i);
      slope += windows.tap(w, i) * i;
    }
    for (int sample = 0; sample < kSamples; ++sample) {
      const int64_t row = source.row(problem.frames * (2 * sample + 1) / (2 * kSamples));
      for (int d = 0; d < dimensions; ++d) {
        const int64_t column = (w * dimensions + d) * int64_t{source.is_full ? width + 1 : 1};
        const double given = source.value(source.second, row, column);
        const double precision = source.is_natural ? given : 1 / given;
        levels[d] += level * level * precision;
        slopes[d] += slope * slope * precision;
      }
    }
  }
  double most = 0;
  for (int d = 0; d < dimensions; ++d) most = std::max(most, slopes[d] / levels[d]);
  return std::sqrt(most);
}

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
  Problem result = *this;
  result.frames = end - first;
  if (gaussians.rows) {
    result.gaussians.rows += first;
    return result;
  }
  for (Table* table : {&result.gaussians.first, &result.gaussians.second}) {
    table->values = static_cast<const char*>(table->values) +
                    first * table->stride * (gaussians.is_float ? 4 : 8);
  }
  return result;
}

double Problem::neighbour(int64_t frame, int dimension) const {
  const auto known = (frame < 0 ? before : after).known;
  const int64_t index = frame * dimensions + (frame < 0 ? std::ssize(known) : -frames * dimensions);
  return index >= 0 && index < std::ssize(known) ? known[index + dimension] : 0;
}

// Pieces of one length, each `shift` frames after the one before, that cover the utterance.
// Neighbours meet `overlap` frames into the later one, and the earlier runs as far past that.
struct Solver::Division {
  Division(const Problem& problem, int64_t overlap_frames, int side_by_side)
      : frames(problem.frames), overlap(overlap_frames), abreast(side_by_side) {
    const int64_t least =
        std::max(kOverlapsInPiece * overlap * abreast, kLeastValuesInRound / problem.dimensions);
    rounds = std::max<int64_t>(1, frames / least);
    shift = (frames - 2 * overlap) / pieces();
  }

  int64_t pieces() const { return rounds * abreast; }
  int64_t length() const { return frames - (pieces() - 1) * shift; }
  // The first frame that is taken from a piece.
  int64_t seam(int64_t piece) const {
    return piece == 0 ? 0 : piece == pieces() ? frames : piece * shift + overlap;
  }
  bool is_worthwhile() const { return pieces() > 1 && (pieces() - 1) * shift > frames * 0.4; }

  int64_t frames, overlap;
  int abreast;  // pieces that are solved at once
  int64_t rounds, shift;
};

void Solver::solve(const Problem& problem, double* trajectory, int threads) {
  if (problem.frames == 0 || problem.dimensions == 0) return;
  const bool may_pack = !problem.gaussians.is_full && !problem.gaussians.rows;
  const int abreast =
      std::max(1, may_pack ? VISEMIC_SELECT(vector_lanes)() / problem.dimensions : 1);
  const auto divided = [&](double overlap) {
    return Division(problem, std::min<double>(overlap, problem.frames), abreast);
  };
  Division division = divided(kLeastOverlap * std::max(1, problem.windows.reach()));
  if (division.is_worthwhile()) {
    division =
        divided(std::max<double>(division.overlap, kMemoriesInOverlap * memory_in_frames(problem)));
  }
  for (; division.is_worthwhile(); division = divided(kOverlapGrowth * division.overlap)) {
    if (solve_in_pieces(problem, division, trajectory, threads)) return;
  }
  check(solve_side_by_side(problem, 1, 0, trajectory));
}

Outcome Solver::solve_side_by_side(const Problem& problem, int pieces, int64_t shift,
                                   double* values) {
  const Windows& windows = problem.windows;
  const int reach = windows.reach(), lanes = pieces * problem.dimensions;
  extents_.resize(windows.count());
  for (int w = 0; w < windows.count(); ++w) extents_[w] = problem.extent(w);
  neighbours_.clear();
  for (int i = -reach; i < reach; ++i) {
    for (int lane = 0; lane < lanes; ++lane) {
      neighbours_.push_back(
          problem.neighbour(i < 0 ? i : problem.frames + i, lane % problem.dimensions));
    }
  }
  const Band band{problem.gaussians,
                  problem.frames,
                  problem.dimensions,
                  windows.count(),
                  reach,
                  windows.taps(),
                  extents_.data(),
                  neighbours_.data(),
                  neighbours_.data() + reach * lanes,
                  pieces,
                  shift};
  if (problem.gaussians.is_full) {
    scratch_.reserve(VISEMIC_SELECT(full_scratch)(band));
    return VISEMIC_SELECT(solve_full)(band, scratch_.data(), values);
  }
  // A wide vector with half its lanes spare is slower than a narrow one that is full.
  const bool is_narrow = lanes <= 4;
  scratch_.reserve(VISEMIC_SELECT_FOR(diagonal_scratch, is_narrow)(band));
  return VISEMIC_SELECT_FOR(solve_diagonal, is_narrow)(band, scratch_.data(), values);
}

// A frame's influence dies away with distance, so a long utterance is solved as overlapping pieces,
// which fit in cache and go to different threads and lanes. Nothing is assumed: whatever lay beyond
// their ends, the joined pieces satisfy every row of R c = r except those at a seam, where the
// residual is proportional to the pieces' disagreement. If any is more than rounding, this fails.
bool Solver::solve_in_pieces(const Problem& problem, Division division, double* trajectory,
                             int threads) {
  const int dimensions = problem.dimensions, coupled = problem.windows.length();
  const int lanes = division.abreast * dimensions;
  helpers_.resize(
      std::max<int64_t>(helpers_.size(), std::min<int64_t>(threads, division.rounds) - 1));
  std::vector<Seam> seams(division.pieces());
  std::atomic<bool> agreed = true;
  parallel_for(division.rounds, threads, [&](int64_t round, int worker) {
    if (!agreed) return;
    const int64_t first = round * division.abreast, start = first * division.shift;
    Solver& solver = worker == 0 ? *this : helpers_[worker - 1];
    solver.piece_.reserve(division.length() * lanes);
    bool is_good =
        solver.solve_side_by_side(problem.part(start, start + division.length()), division.abreast,
                                  division.shift, solver.piece_.data()) == Outcome::solved;
    for (int64_t piece = first; is_good && piece < first + division.abreast; ++piece) {
      const auto copy = [&](int64_t from, int64_t to, double* rows) {
        const int64_t index = (from - piece * division.shift) * lanes;
        copy_rows(&solver.piece_[index + (piece - first) * dimensions], to - from, lanes,
                  dimensions, rows);
      };
      const auto meets = [&](int64_t seam, int side) {
        if (seam == 0 || seam == division.pieces()) return true;
        std::vector<double> rows(2 * coupled * dimensions);
        copy(division.seam(seam) - coupled, division.seam(seam) + coupled, rows.data());
        return seams[seam].meet(side, std::move(rows), dimensions);
      };
      is_good = meets(piece, 1) && meets(piece + 1, 0);
      copy(division.seam(piece), division.seam(piece + 1),
           trajectory + division.seam(piece) * dimensions);
    }
    if (!is_good) agreed = false;
  });
  return agreed;
}

}  // namespace visemic::mlpg
