#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "decode/text_search.hpp"
#include "signal/noise.hpp"

namespace visemic::bindings::voices_module {
namespace {

void suppress(py::array powers) {
  require(powers.ndim() == 2 && powers.shape(1) > 0, "expected a row of channels for each frame");
  const auto values = view<double>(powers);
  const int channels = powers.shape(1);
  const Unlocked unlocked;
  suppress_noise(values, channels);
}

std::unique_ptr<TextSearch> new_search(Array<int32_t> columns, Array<float> transitions,
                                       std::vector<int64_t> chain_starts,
                                       std::vector<int64_t> place_starts,
                                       std::vector<double> edge_costs, double skip_cost,
                                       int64_t behind, int64_t ahead) {
  require(columns.ndim() == 3 && columns.shape(2) == 2 && columns.size() == transitions.size(),
          "expected two columns and two transitions for each state of each phone");
  const int phone_states = columns.shape(1);
  std::vector<TextGraph::State> states;
  for (int64_t i = 0; i < columns.size(); i += 2) {
    const int32_t* pair = columns.data() + i;
    states.push_back({{pair[0], pair[1]}, transitions.data()[i], transitions.data()[i + 1]});
  }
  return std::make_unique<TextSearch>(TextGraph{std::move(states), std::move(chain_starts),
                                                std::move(place_starts), phone_states,
                                                std::move(edge_costs), skip_cost, behind, ahead});
}

void advance(TextSearch& search, Array<float> scores) {
  require(scores.ndim() == 2, "expected a row of scores for each frame");
  const auto values = view<const float>(scores);
  const int64_t width = scores.shape(1);
  const Unlocked unlocked;
  search.advance(values, width);
}

}  // namespace

PYBIND11_MODULE(voices, module) {
  module.def("suppress_noise", &suppress);
  py::class_<TextSearch>(module, "TextSearch")
      .def(py::init(&new_search))
      .def("advance", &advance)
      .def("finish", [](TextSearch& search) { return to_array(search.finish()); });
}

}  // namespace visemic::bindings::voices_module
