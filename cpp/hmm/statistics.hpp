// The sums from which models are re-estimated.
#pragma once

#include <cstdint>
#include <span>

#include "hmm/forward_backward.hpp"
#include "hmm/model_set.hpp"

namespace visemic {

// A view of visemic.hmm.accumulators.Accumulators. A Gaussian's row of `moments` is its occupancy,
// then the weighted sum of x - mean, then that of its squares (or, with full covariance, of its
// outer products, as a whole matrix). If there are `blocks`, the occupancy is followed instead by
// the sum and the outer products of each block in turn. x is seen through any feature map.
struct Statistics {
  Ragged<double> moments;
  std::span<double> components;   // occupancies, like ModelSet::pdf_weights.values
  std::span<double> states;       // occupancies
  std::span<double> transitions;  // counts, like ModelSet::transitions.values
  Ragged<const int32_t> blocks;   // no rows, or each Gaussian's block sizes
};

// Throws std::invalid_argument unless the statistics have the shapes that the models need.
void check_matches(const Statistics& statistics, const ModelSet& set);

// Adds each utterance's posteriors to the statistics. Every sum is made by one thread in the order
// of the utterances, so the number of threads changes no bit of the result.
void accumulate(const ModelSet& set, const FeatureMaps& maps, std::span<const Utterance> utterances,
                std::span<const Posteriors> posteriors, const Statistics& statistics, int threads);

struct GaussianUpdate {
  // For each Gaussian, its stream, or kNone to leave it. A shared vector is updated, from all its
  // data, if any Gaussian that uses it is.
  std::span<const int32_t> streams;
  Ragged<float> floors;  // for each stream
  bool means, variances;
};

// Re-estimates means and covariances in place. Returns the number of covariances left as they
// were because the new one was not positive definite.
int64_t update_gaussians(const ModelSet& set, const Statistics& statistics,
                         const GaussianUpdate& update, int threads);

}  // namespace visemic
