#include "signal/spectra.hpp"

#include <pybind11/stl.h>

#include <bit>
#include <cmath>
#include <numbers>
#include <optional>

#include "bindings/arrays.hpp"
#include "signal/prediction.hpp"
#include "support/buffer.hpp"
#include "support/parallel.hpp"

namespace visemic::bindings::spectra_module {
namespace {

// The tables for one window and transform size.
class Framer {
 public:
  Framer(const Array<float>& window, int64_t shift, int fft_size, bool remove_mean,
         float preemphasis)
      : window_(window.data(), window.data() + window.size()) {
    require(fft_size >= 4 && fft_size <= 1 << 17 && std::has_single_bit<unsigned>(fft_size),
            "the transform's size must be a power of two from 4 to 131072");
    require(window.size() >= 1 && window.size() <= fft_size, "the window must fit the transform");
    require(shift >= 1, "the shift must be positive");
    const int points = fft_size / 2;
    for (int k = 0; k <= points; ++k) {
      cosines_.push_back(std::cos(std::numbers::pi * k / points));
      sines_.push_back(std::sin(std::numbers::pi * k / points));
    }
    reversed_.resize(points);
    for (int k = 1; k < points; ++k) reversed_[k] = reversed_[k / 2] / 2 + k % 2 * points / 2;
    framing_ = {.samples = nullptr,
                .count = 0,
                .shift = shift,
                .window = window_.data(),
                .length = static_cast<int>(window_.size()),
                .fft_size = fft_size,
                .cosines = cosines_.data(),
                .sines = sines_.data(),
                .reversed = reversed_.data(),
                .remove_mean = remove_mean,
                .preemphasis = preemphasis};
  }
  Framer(const Framer&) = delete;

  int bins() const { return framing_.fft_size / 2 + 1; }

  Framing over(const Array<float>& samples) const {
    require(samples.ndim() == 1, "expected one channel of samples");
    Framing framing = framing_;
    framing.samples = samples.data();
    if (samples.size() >= framing.length) {
      framing.count = (samples.size() - framing.length) / framing.shift + 1;
    }
    return framing;
  }

 private:
  std::vector<float> window_, cosines_, sines_;
  std::vector<int> reversed_;
  Framing framing_;
};

// Calls task(begin, end, scratch) on runs of frames, with the GIL released.
template <class Task>
void for_runs(const Framing& framing, int extra_vectors, int64_t run, int threads, Task task) {
  const Unlocked unlocked;
  parallel_ranges(framing.count, run, threads, [&](int64_t begin, int64_t end) {
    const Buffer<float> scratch((2 * framing.fft_size + extra_vectors + 2) * kWidestLanes);
    task(begin, end, scratch.data());
  });
}

bool has_shape(const Array<float>& matrix, int64_t rows, int64_t columns) {
  return matrix.ndim() == 2 && matrix.shape(0) == rows && matrix.shape(1) == columns;
}

// The tables of one filterbank.
class Filters {
 public:
  Filters(const Array<float>& weights, bool power, bool raw_energy, bool logarithmic,
          const std::optional<Array<float>>& transform)
      : weights_(weights.data(), weights.data() + weights.size()) {
    require(weights.ndim() == 2, "expected a row of weights for each filter");
    const int rows = weights.shape(0);
    bins_ = weights.shape(1);
    for (int row = 0; row < rows; ++row) {
      int first = 0, end = bins_;
      while (first < end && weights.at(row, first) == 0) ++first;
      while (first < end && weights.at(row, end - 1) == 0) --end;
      first_.push_back(first);
      end_.push_back(end);
    }
    if (transform) {
      require(transform->ndim() == 2 && transform->shape(1) == rows && transform->size() > 0,
              "the transform needs a column for each filter");
      transform_.assign(transform->data(), transform->data() + transform->size());
    }
    bank_ = {.weights = weights_.data(),
             .first = first_.data(),
             .end = end_.data(),
             .rows = rows,
             .power = power,
             .raw_energy = raw_energy,
             .logarithmic = logarithmic,
             .transform = transform ? transform_.data() : nullptr,
             .width = transform ? static_cast<int>(transform->shape(0)) : rows};
  }
  Filters(const Filters&) = delete;

  // Returns each frame's outputs and energy.
  py::tuple apply(const Framer& framer, const Array<float>& samples, int threads) const {
    require(bins_ == framer.bins(), "the filters do not fit the spectrum");
    const Framing framing = framer.over(samples);
    py::array_t<float> outputs({framing.count, int64_t{bank_.width}}), energies(framing.count);
    float *to_outputs = outputs.mutable_data(), *to_energies = energies.mutable_data();
    const auto kernel = VISEMIC_SELECT(filter_spectra);
    for_runs(framing, bank_.rows + bank_.width, 64 * kWidestLanes, threads,
             [&](int64_t from, int64_t to, float* work) {
               kernel(framing, bank_, from, to, work, to_outputs, to_energies);
             });
    return py::make_tuple(outputs, energies);
  }

 private:
  std::vector<float> weights_, transform_;
  std::vector<int> first_, end_;
  int bins_;
  Filterbank bank_;
};

py::array_t<float> mel_cepstra(const Framer& framer, const Array<float>& samples,
                               const Array<float>& synthesis, const Array<float>& fit,
                               const Array<float>& moments, const Array<float>& flat, float floor,
                               int threads) {
  const int size = flat.size(), bins = framer.bins();
  require(size >= 1 && size <= 1024 && has_shape(synthesis, bins, size) &&
              has_shape(fit, size, bins) && has_shape(moments, 2 * size - 1, bins),
          "bad basis shapes");
  require(floor >= 1e-30f, "the floor must be positive");
  const Framing framing = framer.over(samples);
  const MelCepstrumBasis basis{synthesis.data(), fit.data(), moments.data(),
                               flat.data(),      size,       floor};
  py::array_t<float> coefficients({framing.count, int64_t{size}});
  float* output = coefficients.mutable_data();
  const auto kernel = VISEMIC_SELECT(mel_cepstra);
  for_runs(framing, size * (size + 5), 8 * kWidestLanes, threads,
           [&](int64_t from, int64_t to, float* work) {
             kernel(framing, basis, from, to, work, output);
           });
  return coefficients;
}

py::tuple solve_prediction(const Array<double>& autocorrelations) {
  require(autocorrelations.ndim() == 2 && autocorrelations.shape(1) >= 1, "expected rows of lags");
  const int64_t count = autocorrelations.shape(0), order = autocorrelations.shape(1) - 1;
  py::array_t<double> filters({count, order}), reflections({count, order}), errors(count);
  const Prediction result{filters.mutable_data(), reflections.mutable_data(),
                          errors.mutable_data()};
  const Buffer<double> scratch((3 * order + 1) * kWidestLanes);
  {
    const Unlocked unlocked;
    VISEMIC_SELECT(durbin)(autocorrelations.data(), count, order, scratch.data(), result);
  }
  return py::make_tuple(filters, reflections, errors);
}

py::array_t<double> prediction_cepstra(const Array<double>& filters, int64_t size) {
  require(filters.ndim() == 2 && size >= 0 && size < 1 << 20, "expected rows of coefficients");
  const int64_t count = filters.shape(0), order = filters.shape(1);
  py::array_t<double> cepstra({count, size});
  double* const output = cepstra.mutable_data();
  const Buffer<double> scratch((order + size) * kWidestLanes);
  {
    const Unlocked unlocked;
    VISEMIC_SELECT(prediction_cepstra)(filters.data(), count, order, size, scratch.data(), output);
  }
  return cepstra;
}

}  // namespace

PYBIND11_MODULE(spectra, module) {
  py::class_<Framer>(module, "Framer").def(py::init<Array<float>, int64_t, int, bool, float>());
  py::class_<Filters>(module, "Filters")
      .def(py::init<Array<float>, bool, bool, bool, std::optional<Array<float>>>())
      .def("apply", &Filters::apply);
  module.def("mel_cepstra", &mel_cepstra);
  module.def("solve_prediction", &solve_prediction);
  module.def("prediction_cepstra", &prediction_cepstra);
}

}  // namespace visemic::bindings::spectra_module
