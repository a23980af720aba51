#include "adapt/rows.simd.hpp"
#include "bindings/arrays.hpp"

namespace visemic::bindings::adapt_module {
namespace {

void maximise_rows(const Array<double>& inverses, const Array<double>& linear, double occupancy,
                   int sweeps, py::handle transform, py::handle cofactors) {
  require(linear.ndim() == 2, "k must be a matrix");
  const int64_t rows = linear.shape(0), columns = linear.shape(1);
  const auto values = view<double>(transform), minors = view<double>(cofactors);
  require(columns >= rows && inverses.size() == rows * columns * columns &&
              std::ssize(values) == rows * columns && std::ssize(minors) == rows * rows,
          "the arrays do not have the transform's shape");
  const RowProblem problem{static_cast<int>(rows), static_cast<int>(columns), inverses.data(),
                           linear.data(), occupancy};
  std::vector<double> scratch((rows + 1) * columns);
  const Unlocked unlocked;
  VISEMIC_SELECT(maximise_rows)(problem, sweeps, values.data(), minors.data(), scratch.data());
}

}  // namespace

PYBIND11_MODULE(adapt, module) { module.def("maximise_rows", &maximise_rows); }

}  // namespace visemic::bindings::adapt_module
