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
    return int64_t{width_} * frame_stride_ + (size_ + 3 + band_.frames * dimensions_) * stride_;
  }

  Outcome solve(double* scratch, double* trajectory) {
    frame_ = scratch;
    front_ = frame_ + width_ * frame_stride_;
    diagonal_ = front_ + size_ * stride_;
    row_ = diagonal_ + stride_;
    later_ = row_ + stride_;
    factors_ = later_ + stride_;
    for (double* value = scratch; value < factors_; ++value) *value = 0;
    for (int64_t t = 0; t < band_.frames + band_.reach; ++t) {
      if (t % 64 == 0) check_interrupt();
      if (t < band_.frames) {
        if (!read_frame(t)) return Outcome::bad_variance;
        add_frame();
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
  double input(const void* values, int64_t index) const {
    return band_.gaussians.is_float ? static_cast<const float*>(values)[index]
                                    : static_cast<const double*>(values)[index];
  }
  bool counts(int value, int64_t t) const {
    const mlpg::Extent extent = band_.extents[value / dimensions_];
    return t >= extent.first && t < extent.end;
  }

  // Makes frame_ [P | P m] for the Gaussian over the windows that count, with zeros elsewhere.
  bool read_frame(int64_t t) {
    const mlpg::Gaussians& source = band_.gaussians;
    for (int i = 0; i < width_; ++i) {
      double* const row = frame_ + i * frame_stride_;
      const int64_t first = t * source.second_stride + i * width_;
      for (int j = 0; j < width_; ++j) row[j] = input(source.second, first + j);
      row[width_] = input(source.first, t * source.first_stride + i);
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

  // front += W^T [P W | P m], one row of P at a time.
  void add_frame() {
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
        if (tap == 0) continue;
        update_row(front_ + row * stride_, row_, tap, row, stride_);
        diagonal_[row] += tap * row_[row];
      }
    }
  }

  void substitute(const double* known) {
    for (int k = 0; k < dimensions_; ++k) {
      for (int i = dimensions_; i < size_; ++i) {
        front_[i * stride_ + size_] -= front_[k * stride_ + i] * known[k];
      }
    }
  }

  // Writes the factor's rows for the earliest frame, scaled to a unit diagonal.
  bool eliminate(double* factor) {
    for (int i = 0; i < size_; ++i) {
      double* const row = front_ + i * stride_;
      const int done = min(i, dimensions_);
      for (int j = i / kDoubleLanes * kDoubleLanes; j < stride_; j += kDoubleLanes) {
        Doubles rest = load(row + j);
        for (int k = 0; k < done; ++k)
          rest -= factor[k * stride_ + i] * load(front_ + k * stride_ + j);
        store(row + j, rest);
      }
      if (i >= dimensions_) continue;
      if (row[i] <= mlpg::kSmallestPivot * diagonal_[i]) return false;
      const double inverse = 1 / row[i];
      for (int j = 0; j < stride_; ++j) factor[i * stride_ + j] = j > i ? row[j] * inverse : 0;
    }
    return true;
  }

  void shift() {
    const int kept = size_ - dimensions_;
    for (int i = 0; i < size_; ++i) {
      double* const row = front_ + i * stride_;
      const double* below = row + dimensions_ * stride_;
      for (int j = 0; j < size_; ++j) row[j] = 0;
      for (int j = i; j < kept; ++j) row[j] = below[j + dimensions_];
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
  double *frame_, *front_, *diagonal_, *row_, *later_, *factors_;
};

}  // namespace

int64_t full_scratch(const Band& band) { return FullSweep(band).scratch_size(); }

Outcome solve_full(const Band& band, double* scratch, double* trajectory) {
  return FullSweep(band).solve(scratch, trajectory);
}

}  // namespace visemic::VISEMIC_ISA
