#include "mlpg/global_variance.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/interrupt.hpp"

namespace visemic::mlpg {
namespace {

// Sums term(i) in independent parts, which the compiler can keep in vectors.
template <class Term>
double sum_over(int64_t count, Term term) {
  constexpr int kParts = 8;
  double parts[kParts] = {}, total = 0;
  int64_t i = 0;
  for (; i + kParts <= count; i += kParts) {
    for (int part = 0; part < kParts; ++part) parts[part] += term(i + part);
  }
  for (; i < count; ++i) total += term(i);
  for (const double part : parts) total += part;
  return total;
}

// Dimensions that R couples: one, or all if covariances are full. Vectors hold the defined frames
// of the first dimension, then those of the next.
class Climb {
 public:
  Climb(FrameTerms& terms, std::span<const uint8_t> counted, const VarianceSearch& search)
      : terms_(terms), output_(terms.output()), search_(search) {
    for (const Extent stretch : terms.defined()) {
      for (int64_t t = stretch.first; t < stretch.end; ++t) {
        frames_.push_back(t);
        counted_.push_back(counted[t]);
      }
    }
    count_ = std::ssize(frames_);
    counted_count_ = std::ranges::count(counted_, 1.0);
  }

  void run(int first_dimension, std::span<const double> model) {
    if (counted_count_ < 2) return;
    first_ = first_dimension;
    means_ = &model[first_];
    variances_ = &model[output_.dimensions + first_];
    for (auto* vector : {&values_, &right_, &direction_, &move_})
      vector->assign(size() * count_, 0);
    for (int64_t i = 0; i < std::ssize(values_); ++i) values_[i] = place(i);
    for (int d = 0; d < size(); ++d) rescale(d);
    if (search_.iterations > 0) build_equations();
    climb();
    for (int64_t i = 0; i < std::ssize(values_); ++i) place(i) = values_[i];
  }

  int size() const { return output_.is_full ? output_.dimensions : 1; }

 private:
  double& place(int64_t i) const {
    const int64_t d = size() == 1 ? 0 : i / count_;
    return terms_.trajectory()[frames_[i - d * count_] * output_.dimensions + first_ + d];
  }
  // Element t is R's for dimension d at frame t and dimension e at frame t + lag.
  double* diagonal(int d, int e, int lag) {
    return &matrix_[((d * size() + e) * output_.windows.length() + lag) * count_];
  }

  std::pair<double, double> moments(int d) const {
    const double *c = &values_[d * count_], *counted = counted_.data();
    const double mean =
        sum_over(count_, [=](int64_t t) { return counted[t] * c[t]; }) / counted_count_;
    const auto square = [=](int64_t t) { return counted[t] * (c[t] - mean) * (c[t] - mean); };
    return {mean, sum_over(count_, square) / counted_count_};
  }

  void rescale(int d) {
    const auto [mean, variance] = moments(d);
    // A trajectory that is flat but for rounding has no shape to enlarge.
    if (variance <= 1e-20 * mean * mean) return;
    const double growth = search_.start_weight * std::sqrt(means_[d] / variance) - 1;
    double* const c = &values_[d * count_];
    for (int64_t t = 0; t < count_; ++t) c[t] += counted_[t] * growth * (c[t] - mean);
  }

  void build_equations() {
    const int windows = output_.windows.count(), dimensions = output_.dimensions;
    matrix_.assign(size() * size() * output_.windows.length() * count_, 0);
    std::vector<double> column(count_);
    const auto read = [&](int64_t index) {
      for (int64_t t = 0; t < count_; ++t) column[t] = terms_.row(frames_[t])[index];
      return column.data();
    };
    for (int w = 0; w < windows; ++w) {
      for (int d = 0; d < size(); ++d) {
        const int value = w * dimensions + first_ + d;
        check_interrupt();
        read(value);
        for (int i = -output_.windows.reach(w); i <= output_.windows.reach(w); ++i) {
          add_shifted(&right_[d * count_], column.data(), output_.windows.tap(w, i), i);
        }
        if (!output_.is_full) add_products(w, d, w, d, read(output_.width + value));
        for (int other = 0; output_.is_full && other < output_.width; ++other) {
          add_products(w, d, other / dimensions, other % dimensions,
                       read((1 + value) * output_.width + other));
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
    const int64_t end = scale == 0 ? 0 : count_ - std::max(shift, 0);
    for (int64_t t = std::max(-shift, 0); t < end; ++t) to[t + shift] += scale * from[t];
  }

  // Sets direction_ to r - R c.
  void find_residual() {
    direction_ = right_;
    for (int d = 0; d < size(); ++d) {
      for (int e = 0; e < size(); ++e) {
        for (int lag = 0; lag < output_.windows.length() && lag < count_; ++lag) {
          subtract(&direction_[d * count_], diagonal(d, e, lag), &values_[e * count_ + lag], lag);
          if (lag == 0) continue;
          subtract(&direction_[e * count_ + lag], diagonal(d, e, lag), &values_[d * count_], lag);
        }
      }
    }
  }

  void subtract(double* __restrict to, const double* a, const double* b, int lag) const {
    for (int64_t t = 0; t < count_ - lag; ++t) to[t] -= a[t] * b[t];
  }

  // Sets direction_, and returns the objective.
  double evaluate() {
    find_residual();
    const double frames = static_cast<double>(count_), gv_weight = search_.gv_weight;
    const double weight = search_.hmm_weight / (frames * output_.windows.count());
    double objective = weight / 2 * sum_over(std::ssize(values_), [&](int64_t i) {
                         return values_[i] * (right_[i] + direction_[i]);
                       });
    for (int d = 0; d < size(); ++d) {
      const auto [mean, variance] = moments(d);
      const double excess = (variance - means_[d]) / variances_[d];
      objective -= gv_weight * (variance - means_[d]) * excess / 2;
      const double pull = gv_weight * 2 / frames * excess,
                   scale = gv_weight * 2 / (frames * frames);
      const double flat = scale * (frames - 1) * excess, curved = scale * 2 / variances_[d];
      const double *c = &values_[d * count_], *own = diagonal(d, d, 0), *counted = counted_.data();
      double* __restrict const direction = &direction_[d * count_];
      for (int64_t t = 0; t < count_; ++t) {
        direction[t] = weight * direction[t] - counted[t] * pull * (c[t] - mean);
      }
      for (int64_t t = 0, end = search_.newton ? count_ : 0; t < end; ++t) {
        direction[t] /= weight * own[t] + flat + curved * (c[t] - mean) * (c[t] - mean);
      }
    }
    return objective;
  }

  void advance(double step) {
    for (size_t i = 0; i < values_.size(); ++i) values_[i] += step * move_[i];
  }

  void climb() {
    double step = search_.first_step, accepted = 0;
    for (int iteration = 0; iteration < search_.iterations; ++iteration) {
      check_interrupt();
      const double objective = evaluate();
      const double length = std::sqrt(sum_over(
          std::ssize(direction_), [&](int64_t i) { return direction_[i] * direction_[i]; }));
      if (length < search_.least_direction || !std::isfinite(length)) return;
      if (iteration > 0 && std::abs(objective - accepted) < search_.least_change) return;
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

  FrameTerms& terms_;
  const Output& output_;
  const VarianceSearch& search_;
  std::vector<int64_t> frames_;
  std::vector<double> counted_, values_, matrix_, right_, direction_, move_;
  int64_t count_, counted_count_;
  int first_ = 0;
  const double *means_ = nullptr, *variances_ = nullptr;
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
