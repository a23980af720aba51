#pragma once

#include <cstdint>
#include <span>

#include "support/ragged.hpp"

namespace visemic {

constexpr int32_t kNone = -1;

// A view of the arrays of visemic.hmm.model_set.ModelSet, which describes each of them.
struct ModelSet {
  std::span<const int32_t> stream_widths;
  std::span<const int32_t> multi_space;
  Ragged<float> means, variances, inverses, stream_weights, transitions;
  std::span<const int32_t> gaussian_means, gaussian_variances, gaussian_inverses;
  Ragged<const int32_t> pdf_gaussians;
  Ragged<float> pdf_weights;
  std::span<const int32_t> state_pdfs;
  std::span<const int32_t> state_weights;
  Ragged<const int32_t> model_states;
  std::span<const int32_t> model_transitions;
  Ragged<float> feature_maps;
  std::span<const int32_t> gaussian_maps;

  int streams() const { return static_cast<int>(stream_widths.size()); }
  int32_t pdf(int64_t state, int stream) const { return state_pdfs[state * streams() + stream]; }
  int32_t map_of(int64_t gaussian) const {
    return gaussian_maps.empty() ? kNone : gaussian_maps[gaussian];
  }
  float stream_weight(int64_t state, int stream) const {
    return state_weights[state] == kNone ? 1.0f : stream_weights[state_weights[state]][stream];
  }
};

// Throws std::invalid_argument unless every index and size is one that kernels may rely on.
void check_consistent(const ModelSet& set);

// n log(2 pi) + log det(covariance). Throws std::domain_error unless it is positive definite.
double gconst(const ModelSet& set, int64_t gaussian);

}  // namespace visemic
