#include "mlpg/global_variance.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "mlpg/global_variance.simd.hpp"
#include "support/interrupt.hpp"

namespace visemic::mlpg {
namespace {

// Series of one length, aligned and with zeros around each, as the vector loops need.
class Series {
 public:
  Series(int64_t number, int64_t count, int margin)
      : margin_(whole_vectors(margin) + kWidest),
        stride_(whole_vectors(count) + margin_),
        size_(number * stride_ + margin_),
        values_(size_) {
    clear();
  }

  void clear() { std::fill_n(values_.data(), size_, 0.0); }
  double* operator[](int64_t index) const { return &values_[margin_ + index * stride_]; }
  int64_t stride() const { return stride_; }

 private:
  static constexpr int kWidest = 8;
  static int64_t whole_vectors(int64_t count) { return (count + kWidest - 1) / kWidest * kWidest; }

  int64_t margin_, stride_, size_;
  Buffer<double> values_;
};

std::vector<int64_t> defined_frames(const FrameTerms& terms) {
  std::vector<int64_t> frames;
  for (const Extent stretch : terms.defined()) {
    for (int64_t t = stretch.first; t < stretch.end; ++t) frames.push_back(t);
  }
  return frames;
}

// Works on the dimensions that R couples: one, or all if covariances are full. Each has a series of
// the frames that are defined.
class Climb {
 public:
  Climb(const FrameTerms& terms, std::span<const uint8_t> counted, const VarianceSearch& search)
      : terms_(terms), output_(terms.output()), search_(search) {
    for (int64_t t = 0; t < count_; ++t) {
      counted_count_ += counted_[0][t] = counted[frames_[t]];
      rows_[t] = terms.row(frames_[t]);
    }
  }

  void run(int first_dimension, std::span<const double> model) {
    if (counted_count_ < 2) return;
    first_ = first_dimension;
    means_ = &model[first_];
    variances_ = &model[output_.dimensions + first_];
    for (int d = 0; d < size(); ++d) {
      for (int64_t t = 0; t < count_; ++t) values_[d][t] = place(d, t);
      rescale(d);
    }
    if (search_.iterations > 0) build_equations();
    climb();
    for (int d = 0; d < size(); ++d) {
      for (int64_t t = 0; t < count_; ++t) place(d, t) = values_[d][t];
    }
  }

  int size() const { return output_.is_full ? output_.dimensions : 1; }

 private:
  int lags() const { return output_.windows.length(); }
  Series series(int64_t number) const { return {number, count_, lags()}; }
  double& place(int d, int64_t t) const { return terms_.trajectory(frames_[t])[first_ + d]; }
  // Element t is R's for dimension d at frame t and dimension e at frame t + lag.
  double* diagonal(int d, int e, int lag) const { return matrix_[(d * size() + e) * lags() + lag]; }
  Moments moments(int d) const {
    return counted_moments_(values_[d], counted_[0], 1 / counted_count_, count_);
  }

  void rescale(int d) {
    const auto [mean, variance] = moments(d);
    // A trajectory that is flat but for rounding has no shape to enlarge.
    if (variance <= 1e-20 * mean * mean) return;
    const double growth = search_.start_weight * std::sqrt(means_[d] / variance) - 1;
    double* const c = values_[d];
    for (int64_t t = 0; t < count_; ++t) c[t] += counted_[0][t] * growth * (c[t] - mean);
  }

  // Returns one of each frame's terms, until the next call.
  const double* column(int64_t index) {
    std::ranges::transform(rows_, column_[0], [=](const double* row) { return row[index]; });
    return column_[0];
  }

  void build_equations() {
    const int dimensions = output_.dimensions;
    matrix_.clear();
    right_.clear();
    for (int w = 0; w < output_.windows.count(); ++w) {
      for (int d = 0; d < size(); ++d) {
        const int value = w * dimensions + first_ + d;
        check_interrupt();
        const double* weighted = column(value);
        for (int i = -output_.windows.reach(w); i <= output_.windows.reach(w); ++i) {
          add_shifted(right_[d], weighted, output_.windows.tap(w, i), i);
        }
        if (!output_.is_full) add_products(w, d, w, d, column(output_.width + value));
        for (int other = 0; output_.is_full && other < output_.width; ++other) {
          add_products(w, d, other / dimensions, other % dimensions,
                       column((1 + value) * output_.width + other));
        }
      }
    }
  }

  // What the precision between window w of dimension d and window v of dimension e adds to R.
  void add_products(int w, int d, int v, int e, const double* precision) {
    const Windows& windows = output_.windows;
    for (int i = -windows.reach(w); i <= windows.reach(w); ++i) {
      for (int j = i; j <= windows.reach(); ++j) {
        add_shifted(diagonal(d, e, j - i), precision, windows.tap(w, i) * windows.tap(v, j), i);
      }
    }
  }

  void add_shifted(double* to, const double* from, double scale, int shift) const {
    if (scale != 0) add_scaled_(to, from - shift, scale, count_);
  }

  struct Standing {
    double objective, direction_length;
  };

  // Sets direction_.
  Standing evaluate() {
    const double frames = static_cast<double>(count_), gv_weight = search_.gv_weight;
    const double weight = search_.hmm_weight / (frames * output_.windows.count());
    const double scale = gv_weight * 2 / (frames * frames);
    double objective = 0, squares = 0;
    for (int d = 0; d < size(); ++d) {
      for (int e = 0; e < size(); ++e) {
        const Coupling coupling{diagonal(d, e, 0), diagonal(e, d, 0), lags(), matrix_.stride()};
        subtract_coupled_(e ? direction_[d] : right_[d], coupling, values_[e], count_,
                          direction_[d]);
      }
      const auto [mean, variance] = moments(d);
      const double excess = (variance - means_[d]) / variances_[d];
      const Slope slope = find_direction_({.values = values_[d],
                                           .right = right_[d],
                                           .counted = counted_[0],
                                           .diagonal = search_.newton ? diagonal(d, d, 0) : nullptr,
                                           .mean = mean,
                                           .weight = weight,
                                           .pull = scale * frames * excess,
                                           .flat = scale * (frames - 1) * excess,
                                           .curved = scale * 2 / variances_[d]},
                                          count_, direction_[d]);
      objective += (weight * slope.fit - gv_weight * (variance - means_[d]) * excess) / 2;
      squares += slope.squared_length;
    }
    return {objective, std::sqrt(squares)};
  }

  void advance(double step) {
    for (int d = 0; d < size(); ++d) add_scaled_(values_[d], move_[d], step, count_);
  }

  // As in HTS, the thresholds are for each dimension.
  void climb() {
    double step = search_.first_step, accepted = 0;
    for (int iteration = 0; iteration < search_.iterations; ++iteration) {
      check_interrupt();
      const auto [objective, length] = evaluate();
      if (length < size() * search_.least_direction || !std::isfinite(length)) return;
      if (iteration > 0 && std::abs(objective - accepted) < size() * search_.least_change) return;
      if (iteration > 0 && objective < accepted) {
        advance(step * (search_.step_decrease - 1));
        step *= search_.step_decrease;
        continue;
      }
      if (iteration > 0 && objective > accepted) step *= search_.step_increase;
      accepted = objective;
      std::swap(move_, direction_);
      advance(step);
    }
  }

  const FrameTerms& terms_;
  const Output& output_;
  const VarianceSearch& search_;
  const std::vector<int64_t> frames_ = defined_frames(terms_);
  const int64_t count_ = std::ssize(frames_);
  std::vector<const double*> rows_{frames_.size()};
  Series counted_ = series(1), column_ = series(1), matrix_ = series(size() * size() * lags());
  Series values_ = series(size()), right_ = series(size());
  Series direction_ = series(size()), move_ = series(size());
  double counted_count_ = 0;
  int first_ = 0;
  const double *means_ = nullptr, *variances_ = nullptr;
  decltype(&baseline::add_scaled) add_scaled_ = VISEMIC_SELECT(add_scaled);
  decltype(&baseline::counted_moments) counted_moments_ = VISEMIC_SELECT(counted_moments);
  decltype(&baseline::subtract_coupled) subtract_coupled_ = VISEMIC_SELECT(subtract_coupled);
  decltype(&baseline::find_direction) find_direction_ = VISEMIC_SELECT(find_direction);
};

}  // namespace

void restore_variance(FrameTerms& terms, std::span<const double> model,
                      std::span<const uint8_t> counted, const VarianceSearch& search) {
  const int dimensions = terms.output().dimensions;
  require(std::ssize(model) == 2 * dimensions, "each dimension needs a model of its variance");
  Climb climb(terms, counted, search);
  for (int first = 0; first < dimensions; first += climb.size()) climb.run(first, model);
}

}  // namespace visemic::mlpg
