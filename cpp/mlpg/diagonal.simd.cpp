// Diagonal covariances: each dimension is a banded system of its own, and takes one vector lane.
#include "mlpg/readers.hpp"
#include "support/interrupt.simd.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

using mlpg::Band;
using mlpg::Outcome;

int group_count(const Band& band) { return (lane_count(band) + kDoubleLanes - 1) / kDoubleLanes; }

// The vectors that a group keeps between blocks: see Front.
constexpr int front_size(int length, int windows) {
  return length * (length + 3) + 3 * windows + 2;
}

// The last frame has no terms before its step, so its elements stay zero.
struct Front {
  Doubles* matrix;      // (length, length), upper triangle
  Doubles* right;       // (length)
  Doubles* diagonal;    // (length): of R itself, to judge the pivots by
  Doubles* top;         // (length): the finished row of the earliest frame
  Doubles* precisions;  // (windows): of the middle frame
  Doubles* weighted;    // (windows): those times the means
  Doubles* scaled;      // (windows): those times one tap
  Doubles& lowest_variance;
  Doubles& lowest_pivot;

  Front(Doubles* memory, int length, int windows)
      : matrix(memory + 2),
        right(matrix + length * length),
        diagonal(right + length),
        top(diagonal + length),
        precisions(top + length),
        weighted(precisions + windows),
        scaled(weighted + windows),
        lowest_variance(memory[0]),
        lowest_pivot(memory[1]) {}
};

// Sizes above 0 are fixed, which keeps the front in registers. With kWindows fixed, the first
// window must be the single tap 1.
template <class Reader, int kLength, int kWindows>
class Sweep {
 public:
  Sweep(const Band& band, double* scratch)
      : band_(band),
        groups_(group_count(band)),
        fronts_(reinterpret_cast<Doubles*>(scratch)),
        factors_(fronts_ + groups_ * size()) {
    for (int i = 0; i < groups_ * size(); ++i) fronts_[i] = broadcast(i % size() < 2 ? 1.0 : 0.0);
  }

  Outcome solve(double* trajectory) const {
    const int64_t steps = band_.frames + reach();
    const int64_t block = groups_ == 1 ? 256 * kBlockSteps : kBlockSteps;
    for (int64_t first = 0; first < steps; first += block) {
      if (first / block % 16 == 1) check_interrupt();
      for (int group = 0; group < groups_; ++group) {
        advance(group, first, min(steps, first + block));
      }
    }
    for (int group = 0; group < groups_; ++group) {
      const Front front = front_at(fronts_ + group * size());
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
    for (int64_t d = 0; d < (reach() ? 1 : band_.frames) * lane_count(band_); ++d) {
      if (!__builtin_isfinite(trajectory[d])) return Outcome::not_finite;
    }
    return Outcome::solved;
  }

 private:
  static constexpr int kFirstDynamic = kWindows ? 1 : 0;

  int length() const { return kLength ? kLength : 2 * band_.reach + 1; }
  int reach() const { return length() / 2; }
  int windows() const { return kWindows ? kWindows : band_.windows; }
  int size() const { return front_size(length(), windows()); }
  Front front_at(Doubles* memory) const { return {memory, length(), windows()}; }
  int lanes(int group) const { return min(kDoubleLanes, lane_count(band_) - group * kDoubleLanes); }
  double tap(int w, int i) const { return band_.taps[w * length() + i]; }
  Doubles known(const double* frames, int64_t frame, int group) const {
    return load_some(frames + frame * lane_count(band_) + group * kDoubleLanes, lanes(group));
  }
  // A step's row of the factor: z / pivot, then the multiples of the frames after it.
  Doubles* factor(int64_t step, int group) const {
    return factors_ + (step * groups_ + group) * length();
  }

  [[gnu::flatten]] void advance(int group, int64_t first, int64_t end) const {
    const Sweep own = *this;  // so that stores to the factor cannot be changing it
    const Reader means(band_, band_.gaussians.first, group);
    const Reader variances(band_, band_.gaussians.second, group);
    Doubles local[front_size(kLength, kWindows)];
    const Front saved = front_at(fronts_ + group * size());
    const Front front = kLength ? front_at(local) : saved;
    if (kLength) copy(saved, front);
    for (int64_t t = first; t < end; ++t) {
      own.read_terms(front, means, variances, t);
      own.step(front, t, group);
    }
    if (kLength) copy(front, saved);
  }

  static void copy(const Front& from, const Front& to) {
    to.lowest_variance = from.lowest_variance;
    to.lowest_pivot = from.lowest_pivot;
    const auto kept = [](const Doubles* values, int i) {
      return i < kLength - 1 ? values[i] : -Doubles{};  // unlike +0, adding it compiles to nothing
    };
#pragma GCC unroll 5
    for (int i = 0; i < kLength; ++i) {
      to.right[i] = kept(from.right, i);
      to.diagonal[i] = kept(from.diagonal, i);
#pragma GCC unroll 5
      for (int j = i; j < kLength; ++j)
        to.matrix[i * kLength + j] = kept(from.matrix + i * kLength, j);
    }
  }

  void read_terms(const Front& front, const Reader& means, const Reader& variances,
                  int64_t t) const {
    const int count = windows();
    const mlpg::Gaussians& source = band_.gaussians;
    const int64_t row = t < band_.frames ? source.row(t) : 0;
#pragma GCC unroll 5
    for (int w = 0; w < count; ++w) {
      Doubles precision = {}, weighted = {};
      if (t >= band_.extents[w].first && t < band_.extents[w].end) [[likely]] {
        weighted = means(row, w * band_.dimensions);
        precision = variances(row, w * band_.dimensions);
        if (!source.is_natural) {
          front.lowest_variance = min(precision, front.lowest_variance);
          precision = 1 / precision;
          weighted *= precision;
        }
      }
      front.precisions[w] = precision;
      front.weighted[w] = weighted;
    }
  }

  // start + the sum over the dynamic windows of values[w] * tap(w, i).
  Doubles tapped(Doubles start, const Doubles* values, int i) const {
    const int count = windows();
#pragma GCC unroll 5
    for (int w = kFirstDynamic; w < count; ++w) start += values[w] * tap(w, i);
    return start;
  }

  // Begins row i of the middle frame's terms: returns its diagonal element and right-hand side.
  struct Row {
    Doubles diagonal, right;
  };
  Row begin_row(const Front& front, Doubles* scaled, int i) const {
    const int count = windows();
#pragma GCC unroll 5
    for (int w = kFirstDynamic; w < count; ++w) scaled[w] = front.precisions[w] * tap(w, i);
    const bool has_static = kWindows && i == reach();
    return {tapped(has_static ? front.precisions[0] : -Doubles{}, scaled, i),
            tapped(has_static ? front.weighted[0] : -Doubles{}, front.weighted, i)};
  }

  // Adds the terms, takes the earliest frame out and shifts the rest, in one pass. Sums are
  // finished before they meet the top row, to keep them off the chain between steps.
  void step(const Front& front, int64_t t, int group) const {
    const int n = length();
    Doubles local[kWindows + 1];
    Doubles *const scaled = kWindows ? local : front.scaled, *const row = factor(t, group);
    const Row first = begin_row(front, scaled, 0);
#pragma GCC unroll 5
    for (int j = 1; j < n; ++j) front.top[j] = front.matrix[j] + tapped(-Doubles{}, scaled, j);
    Doubles inverse = {}, value;
    if (t < reach()) [[unlikely]] {
      value = known(band_.before, t, group);
    } else {
      const Doubles pivot = front.matrix[0] + first.diagonal;
      const Doubles noise =
          mlpg::kSmallestPivot * band_.frames * (front.diagonal[0] + first.diagonal);
      front.lowest_pivot = min(pivot - noise, front.lowest_pivot);
      inverse = 1 / pivot;
      row[0] = value = (front.right[0] + first.right) * inverse;
    }
#pragma GCC unroll 5
    for (int i = 1; i < n; ++i) {
      const Row own = begin_row(front, scaled, i);
      const Doubles multiple = row[i] = front.top[i] * inverse;
      const Doubles* const from = front.matrix + i * n;
      Doubles* const to = front.matrix + (i - 1) * n - 1;
      front.diagonal[i - 1] = front.diagonal[i] + own.diagonal;
      front.right[i - 1] = (front.right[i] + own.right) - front.top[i] * value;
      to[i] = (from[i] + own.diagonal) - multiple * front.top[i];
#pragma GCC unroll 4
      for (int j = i + 1; j < n; ++j) to[j] = tapped(from[j], scaled, j) - multiple * front.top[j];
    }
  }

  // Back substitution. The front's right-hand side now holds the frames that follow.
  void retreat(int group, int64_t first, int64_t end, double* trajectory) const {
    Doubles* const saved = front_at(fronts_ + group * size()).right;
    Doubles local[kLength + 1];
    for (int i = 0; i < kLength; ++i) local[i] = saved[i];
    Doubles* const later = kLength ? local : saved;
    const int count = lanes(group), stride = lane_count(band_), n = length();
    const int64_t row_stride = groups_ * n;
    const Doubles* row = factor(end - 1 + reach(), group);
    for (int64_t t = end - 1; t >= first; --t, row -= row_stride) {
      Doubles value = row[0];
#pragma GCC unroll 5
      for (int i = n - 1; i > 0; --i) {
        value -= row[i] * later[i];
        later[i] = i > 1 ? later[i - 1] : value;
      }
      store_some(trajectory + t * stride + group * kDoubleLanes, value, count);
    }
    for (int i = 0; i < kLength; ++i) saved[i] = local[i];
  }

  const Band band_;
  const int groups_;
  Doubles* const fronts_;
  Doubles* const factors_;
};

bool starts_with_static(const Band& band) {
  for (int i = 0; i <= 2 * band.reach; ++i) {
    if (band.taps[i] != (i == band.reach)) return false;
  }
  return true;
}

template <class Reader, int kWindows>
Outcome solve_with_static(const Band& band, double* scratch, double* trajectory) {
  if (band.reach == 1) return Sweep<Reader, 3, kWindows>(band, scratch).solve(trajectory);
  if (band.reach == 2) return Sweep<Reader, 5, kWindows>(band, scratch).solve(trajectory);
  return Sweep<Reader, 0, kWindows>(band, scratch).solve(trajectory);
}

template <class Reader>
Outcome solve_as(const Band& band, double* scratch, double* trajectory) {
  const int windows = starts_with_static(band) ? band.windows : 0;
  if (windows == 2) return solve_with_static<Reader, 2>(band, scratch, trajectory);
  if (windows == 3) return solve_with_static<Reader, 3>(band, scratch, trajectory);
  return Sweep<Reader, 0, 0>(band, scratch).solve(trajectory);
}

}  // namespace

int vector_lanes() { return kDoubleLanes; }

int64_t diagonal_scratch(const Band& band) {
  const int length = 2 * band.reach + 1;
  return (front_size(length, band.windows) + (band.frames + band.reach) * length) *
         group_count(band) * kDoubleLanes;
}

Outcome solve_diagonal(const Band& band, double* scratch, double* trajectory) {
  const mlpg::Gaussians& source = band.gaussians;
  const bool is_adjacent = band.pieces == 1 && source.first.step == 1 && source.second.step == 1;
  const auto adjacent = source.is_float ? solve_as<Adjacent<float>> : solve_as<Adjacent<double>>;
  const auto scattered = source.is_float ? solve_as<Scattered<float>> : solve_as<Scattered<double>>;
  return (is_adjacent ? adjacent : scattered)(band, scratch, trajectory);
}

}  // namespace visemic::VISEMIC_ISA
