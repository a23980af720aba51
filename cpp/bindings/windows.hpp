#pragma once

#include "bindings/arrays.hpp"
#include "mlpg/windows.hpp"

namespace visemic::bindings {

// From a sequence of sequences of numbers.
inline mlpg::Windows to_windows(py::handle windows) {
  std::vector<std::vector<double>> taps;
  taps.reserve(4);
  try {
    for (const py::handle window : windows) {
      auto& row = taps.emplace_back();
      row.reserve(py::len(window));
      for (const py::handle tap : window) row.push_back(PyFloat_AsDouble(tap.ptr()));
      if (PyErr_Occurred()) throw py::error_already_set();
    }
  } catch (const py::error_already_set&) {
    throw py::type_error("each window must be a list of taps, as in [[1], [-0.5, 0, 0.5]]");
  }
  return mlpg::Windows(taps);
}

// Known frames on one side: None, or an array that `holder` keeps alive.
inline std::span<const double> known_frames(py::handle frames, int dimensions, py::object& holder) {
  if (frames.is_none()) return {};
  const auto array = py::cast<Array<double>>(frames);
  require(array.size() == 0 || (array.ndim() == 2 && array.shape(1) == dimensions),
          "known frames must have the shape (frames, dimensions)");
  holder = array;
  return view<const double>(array);
}

}  // namespace visemic::bindings
