// Diagonal covariances: each dimension is a banded system of its own, and takes one vector lane.
#include "mlpg/solver.simd.hpp"
#include "simd/partial.hpp"
#include "support/interrupt.simd.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

using mlpg::Band;
using mlpg::Outcome;

// Every group of lanes takes this many steps in turn, so the input is read from memory once.
constexpr int kBlockSteps = 16;

int group_count(const Band& band) { return (band.dimensions + kDoubleLanes - 1) / kDoubleLanes; }

// The vectors that a group keeps between blocks: see Front.
constexpr int front_size(int length, int windows) {
  return length * (length + 2) + 2 * windows + 2;
}

struct Front {
  Doubles* matrix;    // (length, length), upper triangle
  Doubles* right;     // (length)
  Doubles* diagonal;  // (length): of R itself, to judge the pivots by
  Doubles* terms;     // (windows, 2): this frame's precision, and precision times mean
  Doubles& lowest_variance;
  Doubles& lowest_pivot;

  Front(Doubles* memory, int length)
      : matrix(memory + 2),
        right(matrix + length * length),
        diagonal(right + length),
        terms(diagonal + length),
        lowest_variance(memory[0]),
        lowest_pivot(memory[1]) {}
};

// With kLength and kWindows above 0 the sizes are fixed, which keeps the front in registers, and
// the first window must be the single tap 1.
template <class Scalar, int kLength, int kWindows>
class Sweep {
 public:
  Sweep(const Band& band, double* scratch)
      : band_(band),
        groups_(group_count(band)),
        fronts_(reinterpret_cast<Doubles*>(scratch)),
        factors_(fronts_ + groups_ * size()) {
    for (int i = 0; i < groups_ * size(); ++i) fronts_[i] = broadcast(i % size() < 2 ? 1.0 : 0.0);
    for (int w = 0; w < kWindows; ++w) {
      for (int i = 0; i < kLength; ++i) {
        for (int j = 0; j < kLength; ++j) {
          products_[(w * kLength + i) * kLength + j] = tap(w, i) * tap(w, j);
        }
      }
    }
  }

  Outcome solve(double* trajectory) {
    const int64_t steps = band_.frames + reach();
    const int64_t block = groups_ == 1 ? steps : kBlockSteps;
    for (int64_t first = 0; first < steps; first += block) {
      if (first % (16 * kBlockSteps) == kBlockSteps) check_interrupt();
      for (int group = 0; group < groups_; ++group)
        advance(group, first, min(steps, first + block));
    }
    for (int group = 0; group < groups_; ++group) {
      const Front front(fronts_ + group * size(), length());
      if (max_lane(-front.lowest_variance) >= 0) return Outcome::bad_variance;
      if (max_lane(-front.lowest_pivot) >= 0) return Outcome::singular;
      for (int i = 1; i < length(); ++i) {
        front.right[i] = i <= reach() ? known(band_.after, i - 1, group) : Doubles{};
      }
    }
    for (int64_t end = band_.frames; end > 0; end -= block) {
      for (int group = 0; group < groups_; ++group) {
        retreat(group, max<int64_t>(0, end - block), end, trajectory);
      }
    }
    // A NaN or an infinity anywhere has spread to the first frame, if windows couple the frames.
    for (int64_t d = 0; d < (reach() ? 1 : band_.frames) * band_.dimensions; ++d) {
      if (!__builtin_isfinite(trajectory[d])) return Outcome::not_finite;
    }
    return Outcome::solved;
  }

 private:
  int length() const { return kLength ? kLength : 2 * band_.reach + 1; }
  int reach() const { return length() / 2; }
  int windows() const { return kWindows ? kWindows : band_.windows; }
  int size() const { return front_size(length(), windows()); }
  int lanes(int group) const { return min(kDoubleLanes, band_.dimensions - group * kDoubleLanes); }
  double tap(int w, int i) const { return band_.taps[w * length() + i]; }
  double product(int w, int i, int j) const {
    return kLength ? products_[(w * kLength + i) * kLength + j] : tap(w, i) * tap(w, j);
  }
  Doubles known(const double* frames, int64_t frame, int group) const {
    return load_some(frames + frame * band_.dimensions + group * kDoubleLanes, lanes(group));
  }
  // A frame's row of the factor: z / pivot, then the multiples of the frames after it.
  Doubles* factor(int64_t frame, int group) const {
    return factors_ + (frame * groups_ + group) * length();
  }

  [[gnu::flatten]] void advance(int group, int64_t first, int64_t end) const {
    Doubles* const saved = fronts_ + group * size();
    constexpr int kSize = front_size(kLength, kWindows);
    Doubles local[kSize];
#pragma GCC unroll 64
    for (int i = 0; kLength && i < kSize; ++i) local[i] = saved[i];
    Front front(kLength ? local : saved, length());
    for (int64_t t = first; t < end; ++t) {
      read_terms(front, t, group);
      add_terms(front);
      if (t < reach()) [[unlikely]] {
        substitute(front, known(band_.before, t, group));
      } else {
        eliminate(front, factor(t - reach(), group));
      }
      shift(front);
    }
#pragma GCC unroll 64
    for (int i = 0; kLength && i < kSize; ++i) saved[i] = local[i];
  }

  void read_terms(Front& front, int64_t t, int group) const {
    const int count = windows();
    const mlpg::Gaussians& source = band_.gaussians;
#pragma GCC unroll 5
    for (int w = 0; w < count; ++w) {
      Doubles precision = {}, weighted = {};
      if (t >= band_.extents[w].first && t < band_.extents[w].end) [[likely]] {
        const int column = w * band_.dimensions + group * kDoubleLanes;
        const auto* first = static_cast<const Scalar*>(source.first) + t * source.first_stride;
        const auto* second = static_cast<const Scalar*>(source.second) + t * source.second_stride;
        __builtin_prefetch(first + column + kBlockSteps * source.first_stride);
        __builtin_prefetch(second + column + kBlockSteps * source.second_stride);
        weighted = load_some(first + column, lanes(group));
        precision = load_some(second + column, lanes(group));
        if (!source.is_natural) {
          front.lowest_variance = min(precision, front.lowest_variance);
          precision = 1 / precision;
          weighted *= precision;
        }
      }
      front.terms[2 * w] = precision;
      front.terms[2 * w + 1] = weighted;
    }
  }

  // Each sum is finished before it meets the front, to keep it off the chain between steps.
  void add_terms(Front& front) const {
    const int n = length(), count = windows();
    constexpr int kFirstDynamic = kLength ? 1 : 0;
    const Doubles zero = -Doubles{};  // unlike +0, adding it compiles to nothing
#pragma GCC unroll 5
    for (int i = 0; i < n; ++i) {
      const bool has_static = kLength && i == reach();
      Doubles right = has_static ? front.terms[1] : zero;
#pragma GCC unroll 5
      for (int w = kFirstDynamic; w < count; ++w) right += tap(w, i) * front.terms[2 * w + 1];
      front.right[i] += right;
#pragma GCC unroll 5
      for (int j = i; j < n; ++j) {
        Doubles sum = has_static && j == i ? front.terms[0] : zero;
#pragma GCC unroll 5
        for (int w = kFirstDynamic; w < count; ++w) sum += product(w, i, j) * front.terms[2 * w];
        front.matrix[i * n + j] += sum;
        if (j == i) front.diagonal[i] += sum;
      }
    }
  }

  void substitute(Front& front, Doubles value) const {
    const int n = length();
#pragma GCC unroll 5
    for (int i = 1; i < n; ++i) front.right[i] -= front.matrix[i] * value;
  }

  void eliminate(Front& front, Doubles* row) const {
    const int n = length();
    const Doubles pivot = front.matrix[0], inverse = 1 / pivot;
    front.lowest_pivot = min(pivot - mlpg::kSmallestPivot * front.diagonal[0], front.lowest_pivot);
    row[0] = front.right[0] * inverse;
#pragma GCC unroll 5
    for (int i = 1; i < n; ++i) {
      const Doubles multiple = row[i] = front.matrix[i] * inverse;
      front.right[i] -= multiple * front.right[0];
#pragma GCC unroll 5
      for (int j = i; j < n; ++j) front.matrix[i * n + j] -= multiple * front.matrix[j];
    }
  }

  void shift(Front& front) const {
    const int n = length(), last = n - 1;
#pragma GCC unroll 5
    for (int i = 0; i <= last; ++i) {
      front.right[i] = i < last ? front.right[i + 1] : Doubles{};
      front.diagonal[i] = i < last ? front.diagonal[i + 1] : Doubles{};
#pragma GCC unroll 5
      for (int j = i; j <= last; ++j) {
        front.matrix[i * n + j] = j < last ? front.matrix[(i + 1) * n + j + 1] : Doubles{};
      }
    }
  }

  // Back substitution. The front's right-hand side now holds the frames that follow.
  void retreat(int group, int64_t first, int64_t end, double* trajectory) const {
    Doubles* const saved = Front(fronts_ + group * size(), length()).right;
    Doubles local[kLength + 1];
    for (int i = 0; i < kLength; ++i) local[i] = saved[i];
    Doubles* const later = kLength ? local : saved;
    const int count = lanes(group), stride = band_.dimensions;
    for (int64_t t = end - 1; t >= first; --t) {
      const Doubles* row = factor(t, group);
      later[0] = row[0];
      for (int i = length() - 1; i > 0; --i) later[0] -= row[i] * later[i];
      store_some(trajectory + t * stride + group * kDoubleLanes, later[0], count);
      for (int i = length() - 1; i > 0; --i) later[i] = later[i - 1];
    }
    for (int i = 0; i < kLength; ++i) saved[i] = local[i];
  }

  const Band band_;
  const int groups_;
  Doubles* const fronts_;
  Doubles* const factors_;
  double products_[kWindows * kLength * kLength + 1];
};

bool starts_with_static(const Band& band) {
  for (int i = 0; i <= 2 * band.reach; ++i) {
    if (band.taps[i] != (i == band.reach)) return false;
  }
  return true;
}

template <class Scalar>
Outcome solve_as(const Band& band, double* scratch, double* trajectory) {
  const auto fits = [&](int reach, int windows) {
    return band.reach == reach && band.windows == windows && starts_with_static(band);
  };
  if (fits(1, 2)) return Sweep<Scalar, 3, 2>(band, scratch).solve(trajectory);
  if (fits(1, 3)) return Sweep<Scalar, 3, 3>(band, scratch).solve(trajectory);
  if (fits(2, 2)) return Sweep<Scalar, 5, 2>(band, scratch).solve(trajectory);
  if (fits(2, 3)) return Sweep<Scalar, 5, 3>(band, scratch).solve(trajectory);
  return Sweep<Scalar, 0, 0>(band, scratch).solve(trajectory);
}

}  // namespace

int64_t diagonal_scratch(const Band& band) {
  const int length = 2 * band.reach + 1;
  return (front_size(length, band.windows) + band.frames * length) * group_count(band) *
         kDoubleLanes;
}

Outcome solve_diagonal(const Band& band, double* scratch, double* trajectory) {
  return band.gaussians.is_float ? solve_as<float>(band, scratch, trajectory)
                                 : solve_as<double>(band, scratch, trajectory);
}

}  // namespace visemic::VISEMIC_ISA
