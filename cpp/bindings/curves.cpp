#include "curves/curves.hpp"

#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "support/parallel.hpp"
#include "text/listings.hpp"

namespace visemic::bindings::curves_module {
namespace {

constexpr int64_t kValuesInAPiece = 1 << 13;

using Arcs = std::vector<std::vector<int32_t>>;

void check_arcs(const Arcs& arcs, int64_t width) {
  for (const auto& arc : arcs) {
    require(arc.size() >= 2 && std::ranges::min(arc) >= 0 && std::ranges::max(arc) < width / 2,
            "an arc needs two or more of the points");
  }
}

void even_arcs(Array<double> lips, const Arcs& given, py::array result, const Arcs& wanted) {
  require(lips.ndim() == 2 && result.ndim() == 2 && lips.shape(0) == result.shape(0),
          "expected two matrices with a row for each frame");
  require(given.size() == wanted.size(), "expected as many arcs in each");
  const int64_t frames = lips.shape(0), width = lips.shape(1), new_width = result.shape(1);
  check_arcs(given, width);
  check_arcs(wanted, new_width);
  const auto from = view<const double>(lips);
  const auto to = view<double>(result);
  const Unlocked unlocked;
  for (int64_t frame = 0; frame < frames; ++frame) {
    for (size_t arc = 0; arc < given.size(); ++arc) {
      curves::even_arc(from.subspan(frame * width, width), given[arc],
                       to.subspan(frame * new_width, new_width), wanted[arc]);
    }
  }
}

py::array_t<double> spline(Array<double> wanted, Array<double> times, Array<double> values) {
  require(values.ndim() == 2 && values.shape(0) == times.size() && times.size() > 0,
          "expected a row of values for each of one or more times");
  py::array_t<double> result({wanted.size(), values.shape(1)});
  const auto at = view<const double>(wanted), known = view<const double>(times);
  const auto from = view<const double>(values);
  const auto to = view<double>(result);
  {
    const Unlocked unlocked;
    curves::spline(known, from, at, to);
  }
  return result;
}

py::array_t<double> run_entries(Array<double> totals, int hold, double change_cost) {
  require(totals.ndim() == 2 && hold > 0, "expected a matrix, and a hold of at least one frame");
  py::array_t<double> entries({totals.shape(0), totals.shape(1)});
  curves::run_entries(view<const double>(totals), totals.shape(1), hold, change_cost,
                      view<double>(entries));
  return entries;
}

std::vector<std::string> print_frames(Array<double> times, Array<double> values, int threads) {
  require(values.ndim() == 2 && values.shape(0) == times.size(), "expected a row for each time");
  const int64_t frames = values.shape(0), width = values.shape(1);
  const int64_t block = 1 + kValuesInAPiece / (width + 1);
  const auto when = view<const double>(times), what = view<const double>(values);
  std::vector<std::string> pieces((frames + block - 1) / block);
  const Unlocked unlocked;
  parallel_ranges(frames, block, threads, [&](int64_t first, int64_t stop) {
    Printer out(pieces[first / block]);
    visemic::print_frames(when.subspan(first, stop - first),
                          what.subspan(first * width, (stop - first) * width), out);
  });
  return pieces;
}

}  // namespace

PYBIND11_MODULE(curves, module) {
  module.def("even_arcs", &even_arcs);
  module.def("print_frames", &print_frames);
  module.def("run_entries", &run_entries);
  module.def("spline", &spline);
}

}  // namespace visemic::bindings::curves_module
