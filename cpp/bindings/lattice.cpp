#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "decode/ngram.hpp"

namespace visemic::bindings::lattice_module {
namespace {

using Integers = Array<int32_t>;
using Doubles = Array<double>;

template <class T>
std::span<const T> flat(const Array<T>& array) {
  return {array.data(), static_cast<size_t>(array.size())};
}

// Each node's word, and each arc's source and target.
using Arrays = std::tuple<Integers, Integers, Integers>;

Lattice lattice_of(const Arrays& arrays) {
  const auto& [words, sources, targets] = arrays;
  return {flat(words), flat(sources), flat(targets)};
}

py::array order(int32_t nodes, const Integers& sources, const Integers& targets) {
  return to_array(topological_order(nodes, flat(sources), flat(targets)));
}

py::array losses(const Arrays& arrays, const Doubles& scores) {
  return to_array(arc_losses(lattice_of(arrays), flat(scores)));
}

std::vector<std::vector<int32_t>> paths(const Arrays& arrays, const Doubles& scores, int count) {
  const Watch watch(run_signal_handlers);
  return best_paths(lattice_of(arrays), flat(scores), count);
}

// Keeps the GIL, so that no other thread uses the model meanwhile.
void add_order(Ngram& model, const Integers& words, const Doubles& scores,
               const Doubles& backoffs) {
  const Watch watch(run_signal_handlers);
  model.add_order(flat(words), flat(scores), flat(backoffs));
}

py::tuple expand(const Ngram& model, const Arrays& arrays, int32_t start) {
  const Watch watch(run_signal_handlers);
  auto [nodes, arcs, sources, targets, scores] = model.expand(lattice_of(arrays), start);
  return py::make_tuple(to_array(std::move(nodes)), to_array(std::move(arcs)),
                        to_array(std::move(sources)), to_array(std::move(targets)),
                        to_array(std::move(scores)));
}

}  // namespace

PYBIND11_MODULE(lattice, module) {
  module.def("topological_order", order);
  module.def("arc_losses", losses);
  module.def("best_paths", paths);
  module.def("count_paths", [](const Arrays& arrays) { return count_paths(lattice_of(arrays)); });
  py::class_<Ngram>(module, "Ngram")
      .def(py::init<>())
      .def("add_order", add_order)
      .def("expand", expand);
}

}  // namespace visemic::bindings::lattice_module
