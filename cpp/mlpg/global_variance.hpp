// Generation considering global variance (Toda and Tokuda, 2007). With v a dimension's variance
// over the frames that are counted, and N(mean, variance) the model of v, it climbs
//
//   w (c^T r - c^T R c / 2) - gv_weight (v - mean)^2 / (2 variance),
//
// where w = hmm_weight / (frames * windows), from the trajectory rescaled so that v = mean.
#pragma once

#include <cstdint>
#include <span>

#include "mlpg/frame_terms.hpp"

namespace visemic::mlpg {

// A view of visemic.hmm.generation.VarianceSearch, which describes each field.
struct VarianceSearch {
  int iterations;
  bool newton;
  double hmm_weight, gv_weight, start_weight;
  double first_step, step_increase, step_decrease;
  double least_change, least_direction;
};

// `model` holds the means for each dimension, then the variances; `counted` has a flag for each
// frame. Changes the trajectory of `terms`, which must have been solved.
void restore_variance(FrameTerms& terms, std::span<const double> model,
                      std::span<const uint8_t> counted, const VarianceSearch& search);

}  // namespace visemic::mlpg
