#include "neural/causal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "support/interrupt.hpp"

namespace visemic {
namespace {

constexpr float kPowerFloor = 1e-6f, kLogOffset = 3;
constexpr int kBlockSteps = 120;

// Adds the bias and the taps' products to `y`. Tap n reads `x` from row n x `spacing`.
void add_filtered(const Filter& filter, int taps, int spacing, const float* x, int steps,
                  float* y) {
  const int64_t inputs = filter.inputs, columns = padded_columns(filter.outputs);
  for (int tap = 0; tap < taps; ++tap) {
    VISEMIC_SELECT(add_product)({x + tap * spacing * inputs, inputs, 1},
                                filter.taps + tap * inputs * columns, y, steps, inputs, columns);
  }
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < filter.outputs; ++i) y[step * columns + i] += filter.bias[i];
  }
}

}  // namespace

Normaliser::Normaliser(int bands, double decay, double quietest)
    : bands_(bands), decay_(decay), quietest_(quietest), cosines_(bands) {
  for (int band = 0; band < bands; ++band) {
    for (int k = 0; k < kCosines; ++k)
      cosines_[band][k] = std::cos(k * std::numbers::pi * (band + 0.5) / bands);
  }
}

void Normaliser::run(const float* powers, int64_t steps, float* inputs) {
  for (int64_t step = 0; step < steps; ++step, powers += 2 * bands_, inputs += width()) {
    normalise(powers, inputs);
    const Outline outline = normalise(powers + bands_, inputs + bands_);
    for (int k = 0; k < kCosines; ++k) inputs[2 * bands_ + k] = 2 * outline[k];
  }
}

Normaliser::Outline Normaliser::normalise(const float* powers, float* logs) {
  const double total = std::accumulate(powers, powers + bands_, quietest_);
  const double amplitude = std::sqrt(total);
  weight_ = decay_ * weight_ + amplitude;
  level_sum_ = decay_ * level_sum_ + amplitude * std::log(total);
  const float gain = std::exp(-level_sum_ / weight_);
  Outline outline = {};
  for (int band = 0; band < bands_; ++band) {
    logs[band] = std::log(powers[band] * gain + kPowerFloor) * std::numbers::log10e + kLogOffset;
    for (int k = 0; k < kCosines; ++k) outline[k] += logs[band] * cosines_[band][k];
  }
  for (int k = 0; k < kCosines; ++k) {
    outline_sums_[k] = decay_ * outline_sums_[k] + amplitude * outline[k] * (k ? 2 : 1) / bands_;
    outline[k] = outline_sums_[k] / weight_;
  }
  for (int band = 0; band < bands_; ++band)
    logs[band] -= std::inner_product(outline.begin(), outline.end(), cosines_[band].begin(), 0.0);
  return outline;
}

CausalNetwork::CausalNetwork(const std::vector<Filter>& filters, const std::vector<int>& dilations)
    : first_(filters.front()), last_(filters.back()), stride_(padded_columns(first_.outputs)) {
  int lag = 0;
  for (const int dilation : dilations) {
    const int spacing = std::abs(dilation), delay = std::max(dilation, 0);
    layers_.push_back({filters[layers_.size() + 1], spacing, lag,
                       std::vector<float>(size_t{2} * spacing * first_.outputs),
                       std::vector<float>(size_t{1} * delay * stride_)});
    lag += delay;
  }
}

void CausalNetwork::run(const float* inputs, int64_t steps, float* outputs) {
  for (int64_t first = 0; first < steps; first += kBlockSteps) {
    check_interrupt();
    run_block(inputs + first * first_.inputs, std::min<int64_t>(kBlockSteps, steps - first),
              outputs + first * last_.outputs);
  }
}

void CausalNetwork::run_block(const float* inputs, int steps, float* outputs) {
  x_.assign(steps * stride_, 0);
  add_filtered(first_, 1, 0, inputs, steps, x_.data());
  for (Layer& layer : layers_) add_convolution(layer, steps);
  const int columns = padded_columns(last_.outputs);
  std::vector<float> active, padded(steps * columns);
  append_rectified(steps, active);
  add_filtered(last_, 1, 0, active.data(), steps, padded.data());
  for (int step = 0; step < steps; ++step)
    std::copy_n(&padded[step * columns], last_.outputs, outputs + step * last_.outputs);
  steps_ += steps;
}

void CausalNetwork::add_convolution(Layer& layer, int steps) {
  const int64_t before_the_start = std::clamp<int64_t>(layer.lag - steps_, 0, steps);
  std::fill_n(x_.begin(), before_the_start * stride_, 0.0f);
  append_rectified(steps, layer.active);
  x_.insert(x_.begin(), layer.delayed.begin(), layer.delayed.end());
  layer.delayed.assign(x_.begin() + steps * stride_, x_.end());
  x_.resize(steps * stride_);
  add_filtered(layer.filter, 3, layer.spacing, layer.active.data(), steps, x_.data());
  layer.active.erase(layer.active.begin(), layer.active.begin() + steps * first_.outputs);
}

// Scales each row of x_ to unit mean square, and zeroes what is negative.
void CausalNetwork::append_rectified(int steps, std::vector<float>& rows) const {
  const int hidden = first_.outputs;
  rows.resize(rows.size() + steps * hidden);
  float* row = rows.data() + rows.size() - steps * hidden;
  for (int step = 0; step < steps; ++step, row += hidden) {
    const float* const x = &x_[step * stride_];
    const float scale =
        1 / std::sqrt(std::transform_reduce(x, x + hidden, x, 0.0f) / hidden + 1e-6f);
    for (int i = 0; i < hidden; ++i) row[i] = std::max(x[i] * scale, 0.0f);
  }
}

}  // namespace visemic
