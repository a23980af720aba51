#include "neural/whisper.simd.hpp"

#include "neural/tiles.hpp"
#include "simd/math.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

// An exponent beyond this changes nothing, and could lead to subnormal numbers, which are slow.
constexpr float kLargestExponent = 30;

// Values of shape (vectors of steps, channels), each of which is a vector.
struct Activations {
  Floats* values;
  int vectors, channels;

  Floats* operator[](int64_t vector) const { return values + vector * channels; }
  Floats* end() const { return (*this)[vectors]; }
  float& at(int step, int channel) const {
    return reinterpret_cast<float*>((*this)[step / kFloatLanes] + channel)[step % kFloatLanes];
  }
  Vectors<float> matrix() const {
    return {reinterpret_cast<float*>(values), kFloatLanes, channels * kFloatLanes};
  }
  // The same memory, arranged with all the steps of a channel together.
  Vectors<float> by_channel() const {
    return {reinterpret_cast<float*>(values), vectors * kFloatLanes, kFloatLanes};
  }
  const Activations& zeroed() const {
    __builtin_memset(values, 0, sizeof(Floats) * vectors * channels);
    return *this;
  }
};

int vectors_for(int steps) { return (steps + kFloatLanes - 1) / kFloatLanes; }

void add_linear(Affine layer, const Activations& x, Vectors<float> y, int outputs) {
  add_tiles({layer.weight, x.channels, 1}, x.matrix(), y, outputs, x.channels, x.vectors);
  if (!layer.bias) return;
  for (int v = 0; v < x.vectors; ++v) {
    for (int i = 0; i < outputs; ++i) store(y.at(i, v), load(y.at(i, v)) + layer.bias[i]);
  }
}

// Applies a linear layer, and then the tanh form of GELU.
void linear_gelu(Affine layer, const Activations& x, const Activations& y) {
  add_linear(layer, x, y.zeroed().matrix(), y.channels);
  for (Floats* value = y.values; value < y.end(); ++value) {
    const Floats z = *value, exponent = z * (-2 * 0.7978846f - 2 * 0.0356774f * z * z);
    *value =
        z /
        (1 + exp(max(min(exponent, broadcast(kLargestExponent)), broadcast(-kLargestExponent))));
  }
}

// Lays out what a convolution of three taps reads. `input(frame, channel)` is 0 beyond the ends.
template <class Input>
void gather_taps(Input input, int frames, int stride, const Activations& taps) {
  taps.zeroed();
  for (int step = 0; step < frames / stride; ++step) {
    for (int tap = 0; tap < 3; ++tap) {
      const int frame = step * stride + tap - 1;
      if (frame < 0 || frame >= frames) continue;
      for (int i = 0; i < taps.channels / 3; ++i) taps.at(step, 3 * i + tap) = input(frame, i);
    }
  }
}

void embed(const Whisper& model, const float* spectrogram, int steps, const Activations& x) {
  const int frames = 2 * steps;
  const Activations first{x.end(), vectors_for(frames), model.width};
  const Activations bands{first.end(), first.vectors, 3 * model.bands};
  gather_taps([&](int t, int i) { return spectrogram[t * model.bands + i]; }, frames, 1, bands);
  linear_gelu(model.conv1, bands, first);
  const Activations taps{first.end(), x.vectors, 3 * model.width};
  gather_taps([&](int t, int i) { return first.at(t, i); }, frames, 2, taps);
  linear_gelu(model.conv2, taps, x);
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < model.width; ++i) x.at(step, i) += model.positions[step * model.width + i];
  }
}

void normalise(Affine layer, const Activations& x, const Activations& y) {
  const float channels = x.channels;
  for (int v = 0; v < x.vectors; ++v) {
    Floats mean = {}, scale = {};
    for (int i = 0; i < x.channels; ++i) mean += x[v][i];
    mean /= channels;
    for (int i = 0; i < x.channels; ++i) scale += (x[v][i] - mean) * (x[v][i] - mean);
    for (int lane = 0; lane < kFloatLanes; ++lane)
      scale[lane] = 1 / __builtin_sqrtf(scale[lane] / channels + 1e-5f);
    for (int i = 0; i < x.channels; ++i)
      y[v][i] = (x[v][i] - mean) * scale * layer.weight[i] + layer.bias[i];
  }
}

void softmax(Floats* scores, int count, float scale) {
  Floats best = scores[0], total = {};
  for (int i = 1; i < count; ++i) best = max(best, scores[i]);
  for (int i = 0; i < count; ++i) {
    scores[i] = exp(max((scores[i] - best) * scale, broadcast(-kLargestExponent)));
    total += scores[i];
  }
  const Floats share = 1 / total;
  for (int i = 0; i < count; ++i) scores[i] *= share;
}

void add_attention(const WhisperLayer& layer, int steps, const Activations& x) {
  const auto after = [&](const Activations& a) {
    return Activations{a.end(), x.vectors, x.channels};
  };
  const Activations y = after(x), queries = after(y), keys = after(queries), values = after(keys);
  normalise(layer.attention_norm, x, y);
  add_linear(layer.queries, y, queries.zeroed().matrix(), x.channels);
  add_linear(layer.keys, y, keys.zeroed().by_channel(), x.channels);
  add_linear(layer.values, y, values.zeroed().by_channel(), x.channels);
  y.zeroed();
  const int64_t stride = keys.by_channel().row_stride;
  for (int head = 0; head < x.channels; head += kHeadSize) {
    for (int first = 0; first < x.vectors; first += 2) {  // so that the scores stay in the cache
      const Activations scores{values.end(), min(2, x.vectors - first), steps};
      add_tiles({keys.by_channel().at(head, 0), 1, stride}, queries.matrix().from(head, first),
                scores.zeroed().matrix(), steps, kHeadSize, scores.vectors);
      for (int v = 0; v < scores.vectors; ++v)
        softmax(scores[v], steps, 1 / __builtin_sqrtf(kHeadSize));
      add_tiles({values.by_channel().at(head, 0), stride, 1}, scores.matrix(),
                y.matrix().from(head, first), kHeadSize, steps, scores.vectors);
    }
  }
  add_linear(layer.attended, y, x.matrix(), x.channels);
}

void add_perceptron(const WhisperLayer& layer, const Activations& x) {
  const Activations y{x.end(), x.vectors, x.channels}, hidden{y.end(), x.vectors, 4 * x.channels};
  normalise(layer.final_norm, x, y);
  linear_gelu(layer.fc1, y, hidden);
  add_linear(layer.fc2, hidden, x.matrix(), x.channels);
}

}  // namespace

// Each stage keeps its own arrays in the scratch that follows x.
void encode(const Whisper& model, const float* spectrogram, int steps, float* scratch,
            float* features) {
  const Activations x{reinterpret_cast<Floats*>(scratch), vectors_for(steps), model.width};
  embed(model, spectrogram, steps, x);
  for (int layer = 0; layer < model.layer_count; ++layer) {
    add_attention(model.layers[layer], steps, x);
    add_perceptron(model.layers[layer], x);
    for (int step = 0; step < steps; ++step) {
      float* const row = features + (step * model.layer_count + layer) * model.width;
      for (int i = 0; i < model.width; ++i) row[i] = x.at(step, i);
    }
  }
}

}  // namespace visemic::VISEMIC_ISA
