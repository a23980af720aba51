#include <numeric>
#include <string>

#include "bindings/windows.hpp"
#include "mlpg/mixtures.hpp"
#include "mlpg/search.hpp"
#include "mlpg/solver.hpp"
#include "support/parallel.hpp"

namespace visemic::bindings::mlpg_module {
namespace {

// Starting a thread takes as long as solving for about this many values.
constexpr int64_t kValuesWorthThreads = 100'000;
// Under this many, faulting in fresh working memory would be felt, so it is kept between calls.
constexpr int64_t kValuesWorthKeeping = 2'000'000;

std::string shape_of(const py::array& array) { return py::str(array.attr("shape")); }

// Vectors are used where they lie, whatever their strides. Anything else is converted.
template <class T>
py::array as_array(py::handle values) {
  constexpr int kAligned = py::detail::npy_api::NPY_ARRAY_ALIGNED_;
  if (py::array_t<T>::check_(values)) {
    const auto array = py::reinterpret_borrow<py::array>(values);
    if (array.ndim() < 3 && array.flags() & kAligned) return array;
  }
  return py::array_t<T, Array<T>::c_style | Array<T>::forcecast | kAligned>(
      py::reinterpret_borrow<py::object>(values));
}

mlpg::Table view_table(const py::array& array, bool is_shared) {
  return {array.data(), is_shared ? 0 : array.strides(0) / array.itemsize(),
          array.strides(array.ndim() - 1) / array.itemsize()};
}

mlpg::Gaussians view_gaussians(const py::array& first, const py::array& second, int windows) {
  if (first.ndim() != 2 || first.shape(1) % windows != 0) {
    throw py::value_error("the means have the shape " + shape_of(first) + ", not (frames, " +
                          std::to_string(windows) + " windows x dimensions)");
  }
  const int64_t frames = first.shape(0), width = first.shape(1), axes = second.ndim();
  const bool is_shared = axes == 1 || (axes > 1 && second.shape(0) == 1);
  if (axes < 1 || axes > 3 || second.shape(axes - 1) != width ||
      (axes == 3 && second.shape(1) != width) || (!is_shared && second.shape(0) != frames)) {
    throw py::value_error("variances of shape " + shape_of(second) +
                          " do not go with means of shape " + shape_of(first));
  }
  return {.first = view_table(first, false),
          .second = view_table(second, is_shared),
          .is_float = first.itemsize() == sizeof(float),
          .is_full = axes == 3};
}

py::array_t<double> solve(py::handle means, py::handle variances, py::handle taps,
                          py::handle before, py::handle after, bool is_natural,
                          py::handle thread_count) {
  const mlpg::Windows windows = to_windows(taps);
  const bool is_float = py::array_t<float>::check_(means) && py::array_t<float>::check_(variances);
  const auto convert = is_float ? as_array<float> : as_array<double>;
  const py::array first = convert(means), second = convert(variances);
  mlpg::Gaussians gaussians = view_gaussians(first, second, windows.count());
  gaussians.is_natural = is_natural;
  const int dimensions = static_cast<int>(first.shape(1) / windows.count());
  py::object holders[2];
  const mlpg::Problem problem{windows,
                              gaussians,
                              first.shape(0),
                              dimensions,
                              {known_frames(before, dimensions, holders[0])},
                              {known_frames(after, dimensions, holders[1])}};
  py::array_t<double> trajectory({problem.frames, int64_t{dimensions}});
  const int64_t size = first.size() * (gaussians.is_full ? dimensions : 1);
  const int threads = size > kValuesWorthThreads ? thread_count().cast<int>() : 1;
  double* const values = trajectory.mutable_data();
  {
    const Unlocked unlocked;
    thread_local mlpg::Solver kept;
    mlpg::Solver fresh;
    (size < kValuesWorthKeeping ? kept : fresh).solve(problem, values, threads);
  }
  return trajectory;
}

py::tuple expect(const Array<double>& features, const Array<double>& means,
                 const Array<double>& precisions, const Array<double>& constants, int threads) {
  require(features.ndim() == 2 && constants.ndim() == 3 && constants.size() > 0 &&
              features.size() > 0 && constants.shape(0) == features.shape(0) &&
              means.size() == features.size() * constants.shape(1) &&
              precisions.size() == means.size(),
          "each frame needs features and a mixture");
  const int64_t frames = features.shape(0), width = features.shape(1);
  const mlpg::FrameMixtures mixtures{means.data(),     precisions.data(),
                                     constants.data(), int(constants.shape(1)),
                                     int(width),       int(constants.shape(2))};
  py::array_t<double> weighted({frames, width}), sums({frames, width});
  const mlpg::Expectation result{features.data(), weighted.mutable_data(), sums.mutable_data()};
  const int64_t grain = 1 + kValuesWorthThreads * frames / means.size();
  std::vector<double> totals(frames / grain + 1);
  {
    const Unlocked unlocked;
    parallel_ranges(frames, grain, threads, [&](int64_t first, int64_t end) {
      totals[first / grain] = mlpg::expect(mixtures, result, first, end);
    });
  }
  return py::make_tuple(weighted, sums, std::accumulate(totals.begin(), totals.end(), 0.0));
}

py::tuple search(py::handle states, int64_t frames, py::handle taps, py::handle before,
                 py::handle after, int64_t work_limit) {
  const mlpg::Windows windows = to_windows(taps);
  const auto means = py::cast<Array<double>>(states.attr("means"));
  const auto variances = py::cast<Array<double>>(states.attr("variances"));
  const auto costs = py::cast<Array<double>>(states.attr("transition_costs"));
  const auto limits = py::cast<Array<int64_t>>(states.attr("allowed"));
  const mlpg::Gaussians gaussians = view_gaussians(means, variances, windows.count());
  require(variances.ndim() == 2 && variances.size() == means.size() &&
              limits.size() == 2 * means.shape(0),
          "each state needs variances and a range of frames");
  std::vector<mlpg::Extent> allowed;
  for (int64_t i = 0; i < limits.size(); i += 2) {
    allowed.push_back({limits.data()[i], limits.data()[i + 1]});
  }
  const int dimensions = static_cast<int>(means.shape(1) / windows.count());
  py::object holders[2];
  const mlpg::SearchProblem problem{{windows,
                                     gaussians,
                                     frames,
                                     dimensions,
                                     {known_frames(before, dimensions, holders[0])},
                                     {known_frames(after, dimensions, holders[1])}},
                                    view<const double>(costs),
                                    allowed,
                                    work_limit};
  mlpg::SearchResult result;
  {
    const Unlocked unlocked;
    result = mlpg::search_states(problem);
  }
  return py::make_tuple(to_array(std::move(result.states)), result.cost, result.lower_bound,
                        result.work);
}

}  // namespace

PYBIND11_MODULE(mlpg, module) {
  module.def("solve", &solve);
  module.def("expect", &expect);
  module.def("search", &search);
}

}  // namespace visemic::bindings::mlpg_module
