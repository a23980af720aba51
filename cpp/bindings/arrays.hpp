// Views of NumPy arrays, and of the Python types made of them. A view borrows: the caller keeps
// the Python object alive and unchanged while it is in use.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <span>
#include <type_traits>
#include <vector>

#include "hmm/model_set.hpp"
#include "support/interrupt.hpp"
#include "support/ragged.hpp"
#include "support/require.hpp"

namespace visemic::bindings {

namespace py = pybind11;

inline void run_signal_handlers() {
  const py::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

// Releases the GIL for a kernel, and lets Python's signal handlers run and stop it.
class Unlocked {
  py::gil_scoped_release released_;
  Watch watch_{run_signal_handlers};
};

// As an argument, converts whatever it is given; use `view` where a copy would be a fault.
template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<T> view(py::handle object) {
  using Exact = py::array_t<std::remove_const_t<T>, py::array::c_style>;
  require(Exact::check_(object), "expected a contiguous array of another type");
  auto array = py::reinterpret_borrow<Exact>(object);
  if constexpr (std::is_const_v<T>) {
    return {array.data(), static_cast<size_t>(array.size())};
  } else {
    return {array.mutable_data(), static_cast<size_t>(array.size())};
  }
}

template <class T>
Ragged<T> view_ragged(py::handle object) {
  const Ragged<T> rows{view<T>(object.attr("values")), view<const int64_t>(object.attr("starts"))};
  require(!rows.starts.empty() && rows.starts.front() == 0 && std::ranges::is_sorted(rows.starts) &&
              rows.starts.back() == std::ssize(rows.values),
          "row starts must rise from 0 to the number of values");
  return rows;
}

inline ModelSet view_model_set(py::handle object) {
  const auto indices = [&](const char* name) { return view<const int32_t>(object.attr(name)); };
  const auto numbers = [&](const char* name) { return view_ragged<float>(object.attr(name)); };
  const ModelSet set{
      .stream_widths = indices("stream_widths"),
      .multi_space = indices("multi_space"),
      .means = numbers("means"),
      .variances = numbers("variances"),
      .inverses = numbers("inverses"),
      .stream_weights = numbers("stream_weights"),
      .transitions = numbers("transitions"),
      .gaussian_means = indices("gaussian_means"),
      .gaussian_variances = indices("gaussian_variances"),
      .gaussian_inverses = indices("gaussian_inverses"),
      .pdf_gaussians = view_ragged<const int32_t>(object.attr("pdf_gaussians")),
      .pdf_weights = numbers("pdf_weights"),
      .state_pdfs = indices("state_pdfs"),
      .state_weights = indices("state_weights"),
      .model_states = view_ragged<const int32_t>(object.attr("model_states")),
      .model_transitions = indices("model_transitions"),
      .feature_maps = numbers("feature_maps"),
      .gaussian_maps = indices("gaussian_maps"),
  };
  check_consistent(set);
  return set;
}

// Hands a vector's memory to NumPy without copying it.
template <class T, class Allocator>
py::array_t<T> to_array(std::vector<T, Allocator>&& values) {
  using Vector = std::vector<T, Allocator>;
  auto* owned = new Vector(std::move(values));
  const py::capsule owner(owned, [](void* vector) { delete static_cast<Vector*>(vector); });
  return py::array_t<T>(std::ssize(*owned), owned->data(), owner);
}

}  // namespace visemic::bindings
