// Views of the types in visemic.hmm.trellis.
#pragma once

#include "bindings/arrays.hpp"
#include "hmm/forward_backward.hpp"

namespace visemic::bindings {

inline Frames view_frames(py::handle object) {
  const float* values = view<const float>(object).data();
  const auto array = py::reinterpret_borrow<py::array>(object);
  require(array.ndim() == 2, "frames must be a matrix");
  return {values, array.shape(0), static_cast<int>(array.shape(1))};
}

inline Utterance view_utterance(py::handle object) {
  Utterance utterance{view_frames(object.attr("frames")),
                      view<const int32_t>(object.attr("models"))};
  if (!object.attr("ends").is_none()) utterance.ends = view<const int32_t>(object.attr("ends"));
  if (!object.attr("durations").is_none()) {
    const auto values = view<const double>(object.attr("durations"));
    utterance.durations = {reinterpret_cast<const DurationScore*>(values.data()),
                           values.size_bytes() / sizeof(DurationScore)};
  }
  if (const py::object trained = object.attr("trained_models"); !trained.is_none())
    utterance.trained_models = view<const int32_t>(trained);
  return utterance;
}

inline TrellisOptions trellis_options(py::handle object) {
  TrellisOptions options{
      .beams = {},
      .smallest_posterior = std::exp(-object.attr("posterior_limit").cast<double>()),
      .best_only = object.attr("best_only").cast<bool>(),
      .count_durations = object.attr("count_durations").cast<bool>(),
      .choice_budget = object.attr("choice_budget").cast<int64_t>(),
      .end_tolerance = object.attr("end_tolerance").cast<int32_t>(),
  };
  require(options.end_tolerance >= 0, "a tolerance cannot be negative");
  options.sharing = options.best_only ? Sharing::likeliest : Sharing::posterior;
  for (const py::handle beam : object.attr("beams")) {
    options.beams.push_back({beam.attr("width").cast<double>(), beam.attr("nodes").cast<int>()});
    require(options.beams.back().width >= 0, "a beam cannot be negative");
  }
  return options;
}

}  // namespace visemic::bindings
