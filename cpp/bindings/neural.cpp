#include <string>

#include "bindings/arrays.hpp"
#include "neural/causal.hpp"
#include "neural/whisper.simd.hpp"
#include "support/buffer.hpp"

namespace visemic::bindings::neural_module {
namespace {

Array<float> window_products(const Array<float>& values, int hop, const Array<float>& matrix) {
  require(hop > 0 && matrix.ndim() == 2 && matrix.shape(1) % kColumnMultiple == 0,
          "the hop must be positive, and the matrix padded");
  const int64_t depth = matrix.shape(0), columns = matrix.shape(1);
  const int64_t rows = std::max<int64_t>(values.size() - depth + hop, 0) / hop;
  Array<float> result({rows, columns});
  float* const sums = result.mutable_data();
  const Unlocked unlocked;
  std::fill_n(sums, rows * columns, 0.0f);
  VISEMIC_SELECT(add_product)({values.data(), hop, 1}, matrix.data(), sums, rows, depth, columns);
  return result;
}

Array<float> normalised(Normaliser& normaliser, const Array<float>& powers) {
  require(powers.ndim() == 2 && powers.shape(0) % 2 == 0 && powers.shape(1) == normaliser.bands(),
          "the powers must be pairs of frames");
  const int64_t steps = powers.shape(0) / 2;
  Array<float> inputs({steps, int64_t{normaliser.width()}});
  float* const rows = inputs.mutable_data();
  const Unlocked unlocked;
  normaliser.run(powers.data(), steps, rows);
  return inputs;
}

CausalNetwork causal_network(const py::tuple& arrays, int width, const py::tuple& spacings) {
  std::vector<int> dilations;
  for (const py::handle spacing : spacings) dilations.push_back(spacing.cast<int>());
  require(arrays.size() == dilations.size() + 2 && !std::ranges::count(dilations, 0),
          "each inner filter needs a dilation other than 0");
  std::vector<Filter> filters;
  for (const py::handle pair : arrays) {
    const auto taps = view<const float>(pair.attr("taps"));
    const auto bias = view<const float>(pair.attr("bias"));
    const int outputs = bias.size();
    const bool is_inner = !filters.empty() && filters.size() <= dilations.size();
    require(outputs > 0 && (!is_inner || outputs == width) &&
                std::ssize(taps) == int64_t{is_inner ? 3 : 1} * width * padded_columns(outputs),
            "the filters do not fit each other");
    filters.push_back({taps.data(), bias.data(), width, outputs});
    width = outputs;
  }
  return {filters, dilations};
}

Array<float> causal_outputs(CausalNetwork& network, const Array<float>& inputs) {
  require(inputs.ndim() == 2 && inputs.shape(1) == network.inputs(), "the inputs do not fit");
  const int64_t steps = inputs.shape(0);
  Array<float> outputs({steps, int64_t{network.outputs()}});
  float* const rows = outputs.mutable_data();
  const Unlocked unlocked;
  network.run(inputs.data(), steps, rows);
  return outputs;
}

Affine affine(const py::dict& weights, const std::string& name, int64_t outputs, int64_t inputs) {
  const auto values = [&](const std::string& key, int64_t size) {
    const auto found = view<const float>(weights[key.c_str()]);
    require(std::ssize(found) == size, "the encoder's weights do not fit each other");
    return found.data();
  };
  return {values(name + ".weight", outputs * inputs),
          name.ends_with("k_proj") ? nullptr : values(name + ".bias", outputs)};
}

WhisperLayer whisper_layer(const py::dict& weights, int number, int width) {
  const auto part = [&](const char* name, int outputs, int inputs) {
    return affine(weights, "layers." + std::to_string(number) + "." + name, outputs, inputs);
  };
  return {.attention_norm = part("self_attn_layer_norm", width, 1),
          .queries = part("self_attn.q_proj", width, width),
          .keys = part("self_attn.k_proj", width, width),
          .values = part("self_attn.v_proj", width, width),
          .attended = part("self_attn.out_proj", width, width),
          .final_norm = part("final_layer_norm", width, 1),
          .fc1 = part("fc1", 4 * width, width),
          .fc2 = part("fc2", width, 4 * width)};
}

Array<float> whisper_features(const py::dict& weights, int count, const Array<float>& spectrogram) {
  const auto positions = weights["embed_positions.weight"].cast<Array<float>>();
  require(positions.ndim() == 2 && spectrogram.ndim() == 2 && spectrogram.shape(0) % 2 == 0 &&
              spectrogram.shape(0) / 2 <= positions.shape(0),
          "the spectrogram must be pairs of frames, and no longer than the positions");
  const int steps = spectrogram.shape(0) / 2, bands = spectrogram.shape(1);
  const int width = positions.shape(1);
  require(width % kHeadSize == 0 && 2 * bands <= width, "the encoder's width does not fit");
  std::vector<WhisperLayer> layers;
  for (int number = 0; number < count; ++number)
    layers.push_back(whisper_layer(weights, number, width));
  const Whisper model{.bands = bands,
                      .width = width,
                      .conv1 = affine(weights, "conv1", width, 3 * bands),
                      .conv2 = affine(weights, "conv2", width, 3 * width),
                      .positions = positions.data(),
                      .layers = layers.data(),
                      .layer_count = count};
  Array<float> features({steps, count * width});
  float* const rows = features.mutable_data();
  const Unlocked unlocked;
  const Buffer<float> scratch(whisper_scratch(steps, width));
  VISEMIC_SELECT(encode)(model, spectrogram.data(), steps, scratch.data(), rows);
  return features;
}

}  // namespace

PYBIND11_MODULE(neural, module) {
  module.attr("COLUMN_MULTIPLE") = kColumnMultiple;
  module.attr("OUTLINE_COSINES") = Normaliser::kCosines;
  module.def("window_products", &window_products);
  module.def("whisper_features", &whisper_features);
  py::class_<Normaliser>(module, "Normaliser")
      .def(py::init<int, double, double>())
      .def("inputs", &normalised);
  py::class_<CausalNetwork>(module, "CausalNetwork")
      .def(py::init(&causal_network), py::keep_alive<1, 2>())
      .def_property_readonly("steps", &CausalNetwork::steps)
      .def("outputs", &causal_outputs);
}

}  // namespace visemic::bindings::neural_module
