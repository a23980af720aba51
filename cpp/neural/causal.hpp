// The small network that follows sound as it arrives. Its results do not depend on how the sound
// is divided among the calls.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "neural/product.simd.hpp"

namespace visemic {

// Removes the level and the smooth outline of the spectrum. Both are means over the frames so far,
// weighted by amplitude, in which each frame counts `decay` times as much as the next.
class Normaliser {
 public:
  static constexpr int kCosines = 8;  // of the outline

  Normaliser(int bands, double decay, double quietest);

  int bands() const { return bands_; }
  int width() const { return 2 * bands_ + kCosines; }

  // From `powers` (2 x steps, bands) to `inputs` (steps, width): the logarithms of two frames, and
  // the outline that was removed from the second.
  void run(const float* powers, int64_t steps, float* inputs);

 private:
  using Outline = std::array<double, kCosines>;

  Outline normalise(const float* powers, float* logs);

  int bands_;
  double decay_, quietest_;
  std::vector<Outline> cosines_;  // for each band
  double weight_ = 0, level_sum_ = 0;
  Outline outline_sums_ = {};
};

// The columns of `taps` are padded to a multiple of kColumnMultiple, and those of `bias` are not.
struct Filter {
  const float* taps;  // (1 or 3, inputs, padded outputs), earliest first
  const float* bias;
  int inputs, outputs;
};

// A linear layer, residual convolutions of three taps, and a linear layer, as in mdn/network.py.
// A convolution with a positive dilation reads ahead, so it delays the outputs by so many steps.
class CausalNetwork {
 public:
  // There are two more filters than dilations. Their values are borrowed.
  CausalNetwork(const std::vector<Filter>& filters, const std::vector<int>& dilations);

  int inputs() const { return first_.inputs; }
  int outputs() const { return last_.outputs; }
  int64_t steps() const { return steps_; }

  // From `inputs` (steps, inputs) to `outputs` (steps, outputs).
  void run(const float* inputs, int64_t steps, float* outputs);

 private:
  struct Layer {
    Filter filter;
    int spacing;
    int lag;                     // of its input
    std::vector<float> active;   // the last 2 x spacing rectified inputs
    std::vector<float> delayed;  // the inputs that wait for the steps ahead of them
  };

  void run_block(const float* inputs, int steps, float* outputs);
  void add_convolution(Layer& layer, int steps);
  void append_rectified(int steps, std::vector<float>& rows) const;

  Filter first_, last_;
  std::vector<Layer> layers_;
  int stride_;            // between the rows of x_
  std::vector<float> x_;  // the residual stream
  int64_t steps_ = 0;
};

constexpr int padded_columns(int columns) {
  return (columns + kColumnMultiple - 1) / kColumnMultiple * kColumnMultiple;
}

}  // namespace visemic
