// Embedded forward-backward over one transcription, for HMMs and for HSMMs.
//
// The backward pass works with log probabilities and records, at every node and frame, the
// posterior probability of each outgoing transition. Given the data those form a Markov chain, so
// the forward pass only has to push posterior mass through it, in plain arithmetic and a narrow
// band.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hmm/band.hpp"
#include "hmm/posteriors.hpp"
#include "hmm/scoring.hpp"
#include "hmm/trellis.simd.hpp"

namespace visemic {

struct Utterance {
  Frames frames;
  std::span<const int32_t> models;
  // Empty, or the frame at which each model must end, negative for any.
  std::span<const int32_t> ends = {};
  // Empty for an HMM. For an HSMM, whose transitions have no self-loops, one for each node.
  std::span<const DurationScore> durations = {};
  // In two-model re-estimation, the transcription in the set that is being trained.
  std::span<const int32_t> trained_models = {};
};

struct TrellisOptions {
  // Tried in order until one leaves a path.
  std::vector<Beam> beams = {Beam{}};
  // Smaller posteriors are dropped, from the forward pass and from the runs.
  double smallest_posterior = std::exp(-10.0);
  // Give all the probability to the best path, as Viterbi does.
  bool best_only = false;
  Sharing sharing = Sharing::posterior;
  // HSMMs always report their durations; HMMs only on request.
  bool count_durations = false;
  // An HMM keeps at most this many choices, and past that repeats the backward pass in parts.
  int64_t choice_budget = 8 << 20;
  // An HSMM trellis that outgrows its limit is tried again with narrower beams.
  bool prune_to_fit = false;
  // How many frames a model may end before or after the one that the utterance gives.
  int32_t end_tolerance = 0;
};

// Memory that a thread keeps from one utterance to the next.
struct Workspace {
  // With `trained`, the states' posteriors are shared among that set's components instead.
  explicit Workspace(const Mixtures& mixtures, const Mixtures* trained = nullptr)
      : scorer(mixtures) {
    if (trained) trained_scorer.emplace(*trained);
  }

  Scorer scorer;
  std::optional<Scorer> trained_scorer;
  Buffer<float> choices;
};

// Overwrites `result`, whose runs point into the workspace's Mixtures.
void forward_backward(const Utterance& utterance, const TrellisOptions& options,
                      Workspace& workspace, Posteriors& result);

}  // namespace visemic
