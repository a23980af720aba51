// Full covariances: the front is a dense matrix of (2 * reach + 1)^2 blocks, with r as one more
// column, and vector lanes run along its rows.
#include "mlpg/solver.simd.hpp"
#include "simd/vector.hpp"
#include "support/interrupt.simd.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

using mlpg::Band;
using mlpg::Outcome;

// Rows have room for whole vectors.
int padded(int count) { return (count + kDoubleLanes - 1) / kDoubleLanes * kDoubleLanes; }

void add_multiple(double* __restrict to, const double* __restrict from, double scale, int count) {
  for (int i = 0; i < count; ++i) to[i] += scale * from[i];
}

// Like add_multiple on a padded row, from the vector that holds column `first`.
void update_row(double* to, const double* from, double scale, int first, int stride) {
  for (int i = first / kDoubleLanes * kDoubleLanes; i < stride; i += kDoubleLanes) {
    store(to + i, load(to + i) + scale * load(from + i));
  }
}

// Loads a vector, all of which must exist, and makes all but `count` lanes zero.
Doubles only_first(const double* from, int count) {
  return lane_numbers() < count ? load(from) : Doubles{};
}

class FullSweep {
 public:
  explicit FullSweep(const Band& band)
      : band_(band),
        dimensions_(band.dimensions),
        width_(band.windows * dimensions_),
        size_((2 * band.reach + 1) * dimensions_),
        frame_stride_(padded(width_ + 1)),
        stride_(padded(size_ + 1)) {}

  int64_t scratch_size() const {
    return int64_t{width_} * frame_stride_ + (2 * size_ + 3 + band_.frames * dimensions_) * stride_;
  }

  Outcome solve(double* scratch, double* trajectory) {
    frame_ = scratch;
    front_ = frame_ + width_ * frame_stride_;
    terms_ = front_ + size_ * stride_;
    diagonal_ = terms_ + size_ * stride_;
    row_ = diagonal_ + stride_;
    later_ = row_ + stride_;
    factors_ = later_ + stride_;
    for (double* value = scratch; value < factors_; ++value) *value = 0;
    for (int64_t t = 0; t < band_.frames + band_.reach; ++t) {
      if (t % 64 == 0) check_interrupt();
      if (t < band_.frames) {
        if (!is_like_last(t)) {
          if (!read_frame(t)) return Outcome::bad_variance;
          make_terms();
        }
        add_terms();
      }
      if (t < band_.reach) {
        substitute(band_.before + t * dimensions_);
      } else if (!eliminate(factors_ + (t - band_.reach) * dimensions_ * stride_)) {
        return Outcome::singular;
      }
      shift();
    }
    return retreat(trajectory);
  }

 private:
  bool counts(int value, int64_t t) const {
    const mlpg::Extent extent = band_.extents[value / dimensions_];
    return t >= extent.first && t < extent.end;
  }

  bool is_like_last(int64_t t) const {
    if (t == 0 || band_.gaussians.row(t) != band_.gaussians.row(t - 1)) return false;
    for (int value = 0; value < width_; value += dimensions_) {
      if (counts(value, t) != counts(value, t - 1)) return false;
    }
    return true;
  }

  // Makes frame_ [P | P m] for the Gaussian over the windows that count, with zeros elsewhere.
  bool read_frame(int64_t t) {
    const mlpg::Gaussians& source = band_.gaussians;
    for (int i = 0; i < width_; ++i) {
      double* const row = frame_ + i * frame_stride_;
      for (int j = 0; j < width_; ++j) {
        row[j] = source.value(source.second, source.row(t), int64_t{i} * width_ + j);
      }
      row[width_] = source.value(source.first, source.row(t), i);
    }
    for (int k = 0; k < width_; ++k) {
      if (!counts(k, t)) drop(k);
    }
    for (int k = 0; k < width_ && !source.is_natural; ++k) {
      if (counts(k, t) && !invert_step(k)) return false;
    }
    return true;
  }

  void drop(int k) {
    for (int i = 0; i < width_; ++i) frame_[i * frame_stride_ + k] = 0;
    for (int j = 0; j <= width_; ++j) frame_[k * frame_stride_ + j] = 0;
  }

  // One step of Gauss-Jordan inversion in place.
  bool invert_step(int k) {
    double* const pivot_row = frame_ + k * frame_stride_;
    if (!(pivot_row[k] > 0)) return false;
    const double inverse = 1 / pivot_row[k];
    pivot_row[k] = 1;
    for (int j = 0; j <= width_; ++j) pivot_row[j] *= inverse;
    for (int i = 0; i < width_; ++i) {
      double* const row = frame_ + i * frame_stride_;
      const double multiple = row[k];
      if (i == k || multiple == 0) continue;
      update_row(row, pivot_row, -multiple, 0, frame_stride_);
      row[k] = -multiple * inverse;
    }
    return true;
  }

  // terms = W^T [P W | P m], one row of P at a time.
  void make_terms() {
    for (int i = 0; i < size_ * stride_; ++i) terms_[i] = 0;
    const int length = 2 * band_.reach + 1;
    for (int value = 0; value < width_; ++value) {
      const double* precision = frame_ + value * frame_stride_;
      for (int j = 0; j < size_; ++j) row_[j] = 0;
      for (int k = 0; k < band_.windows * length; ++k) {
        if (band_.taps[k] == 0) continue;
        add_multiple(row_ + k % length * dimensions_, precision + k / length * dimensions_,
                     band_.taps[k], dimensions_);
      }
      row_[size_] = precision[width_];
      for (int i = 0; i < length; ++i) {
        const double tap = band_.taps[value / dimensions_ * length + i];
        const int row = i * dimensions_ + value % dimensions_;
        if (tap != 0) update_row(terms_ + row * stride_, row_, tap, row, stride_);
      }
    }
  }

  void add_terms() {
    for (int i = 0; i < size_; ++i) {
      update_row(front_ + i * stride_, terms_ + i * stride_, 1, i, stride_);
      diagonal_[i] += terms_[i * stride_ + i];
    }
  }

  void substitute(const double* known) {
    for (int k = 0; k < dimensions_; ++k) {
      for (int i = dimensions_; i < size_; ++i) {
        front_[i * stride_ + size_] -= front_[k * stride_ + i] * known[k];
      }
    }
  }

  // Takes the multiples of the front's rows from `first` up to `end` out of kRows rows.
  template <int kRows>
  void reduce(int row, const double* factor, int first, int end) const {
    const int stride = stride_;
    double* const front = front_;
    for (int j = row / kDoubleLanes * kDoubleLanes; j < stride; j += kDoubleLanes) {
      Doubles rest[kRows];
      for (int i = 0; i < kRows; ++i) rest[i] = load(front + (row + i) * stride + j);
      for (int k = first; k < end; ++k) {
        const Doubles earlier = load(front + k * stride + j);
        for (int i = 0; i < kRows; ++i) rest[i] -= factor[k * stride + row + i] * earlier;
      }
      for (int i = 0; i < kRows; ++i) store(front + (row + i) * stride + j, rest[i]);
    }
  }

  // Writes the factor's rows for the earliest frame, scaled to a unit diagonal. Rows are reduced
  // several at a time by those before them, since one alone would wait for each product in turn.
  bool eliminate(double* factor) {
    constexpr int kRows = 8;
    for (int first = 0; first < size_; first += kRows) {
      const int done = first + kRows <= size_ ? min(first, dimensions_) : 0;
      if (done > 0) reduce<kRows>(first, factor, 0, done);
      for (int i = first; i < min(first + kRows, size_); ++i) {
        if (done < dimensions_) reduce<1>(i, factor, done, min(i, dimensions_));
        if (i < dimensions_ && !scale_row(i, factor + i * stride_)) return false;
      }
    }
    return true;
  }

  bool scale_row(int i, double* scaled) const {
    const double* const row = front_ + i * stride_;
    if (row[i] <= mlpg::kSmallestPivot * band_.frames * diagonal_[i]) return false;
    const double inverse = 1 / row[i];
    for (int j = 0; j < stride_; j += kDoubleLanes) {
      store(scaled + j, lane_numbers() > i - j ? load(row + j) * inverse : Doubles{});
    }
    return true;
  }

  void shift() {
    const int kept = size_ - dimensions_;
    for (int i = 0; i < size_; ++i) {
      double* const row = front_ + i * stride_;
      const double* below = row + dimensions_ * stride_;
      for (int j = i / kDoubleLanes * kDoubleLanes; j < stride_; j += kDoubleLanes) {
        store(row + j,
              j < kept && i < kept ? only_first(below + j + dimensions_, kept - j) : Doubles{});
      }
      row[size_] = i < kept ? below[size_] : 0;
      diagonal_[i] = i < kept ? diagonal_[i + dimensions_] : 0;
    }
  }

  // Back substitution; later_ holds the frame being solved and those that follow it.
  Outcome retreat(double* trajectory) {
    for (int i = 0; i < band_.reach * dimensions_; ++i) later_[dimensions_ + i] = band_.after[i];
    for (int64_t t = band_.frames - 1; t >= 0; --t) {
      for (int d = dimensions_ - 1; d >= 0; --d) {
        const double* row = factors_ + (t * dimensions_ + d) * stride_;
        Doubles sum = {};
        for (int j = 0; j < stride_; j += kDoubleLanes) sum += load(row + j) * load(later_ + j);
        trajectory[t * dimensions_ + d] = later_[d] = row[size_] - sum_lanes(sum);
        if (!__builtin_isfinite(later_[d])) return Outcome::not_finite;
      }
      for (int i = size_ - 1; i >= dimensions_; --i) later_[i] = later_[i - dimensions_];
    }
    return Outcome::solved;
  }

  const Band& band_;
  const int dimensions_, width_, size_, frame_stride_, stride_;
  double *frame_, *front_, *terms_, *diagonal_, *row_, *later_, *factors_;
};

}  // namespace

int64_t full_scratch(const Band& band) { return FullSweep(band).scratch_size(); }

Outcome solve_full(const Band& band, double* scratch, double* trajectory) {
  return FullSweep(band).solve(scratch, trajectory);
}

}  // namespace visemic::VISEMIC_ISA
