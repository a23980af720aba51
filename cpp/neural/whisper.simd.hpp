// The first layers of Whisper's speech encoder (Radford and others, 2022):
//
//   x = gelu(conv2(gelu(conv1(spectrogram)))) + positions
//   for each layer:  x += attention(norm(x));  x += fc2(gelu(fc1(norm(x))))
//
// Each lane of a vector holds a different step, and the weights are read as they were published.
#pragma once

#include <cstdint>

#include "neural/product.simd.hpp"

namespace visemic {

constexpr int kHeadSize = 64;

// A linear layer's weight is (outputs, inputs), a convolution's is (outputs, inputs, 3), and a
// normalisation's is (width). The bias may be null.
struct Affine {
  const float *weight, *bias;
};

struct WhisperLayer {
  Affine attention_norm, queries, keys, values, attended, final_norm, fc1, fc2;
};

struct Whisper {
  int bands, width;  // fc1 has 4 x width outputs
  Affine conv1, conv2;
  const float* positions;  // (steps, width)
  const WhisperLayer* layers;
  int layer_count;
};

// The scratch holds six arrays of the model's width, and two vectors of attention scores.
constexpr int64_t whisper_scratch(int64_t steps, int width) {
  return (steps + kColumnMultiple) * (6 * width + 2 * kColumnMultiple);
}

// From `spectrogram` (2 x steps, bands) to `features` (steps, layers, width). `bands` is at most
// half of `width`. `scratch` is aligned for vectors.
VISEMIC_DECLARE_SIMD(void encode(const Whisper& model, const float* spectrogram, int steps,
                                 float* scratch, float* features))

}  // namespace visemic
