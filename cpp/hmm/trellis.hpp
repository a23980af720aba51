// What the trellises for HMMs and for HSMMs have in common.
#pragma once

#include <vector>

#include "hmm/backward.hpp"
#include "hmm/forward_backward.hpp"

namespace visemic {

// One attempt at an utterance.
struct Pass {
  const Utterance& utterance;
  const TrellisOptions& options;
  const Chain& chain;
  const Chain& trained_chain;  // the same, except in two-model re-estimation
  const Band& band;
  Beam beam;
  Workspace& workspace;
};

class Trellis : protected Pass {
 public:
  explicit Trellis(const Pass& pass)
      : Pass(pass),
        frames_(utterance.frames.count),
        backward_(chain, workspace.scorer, utterance.frames, options.best_only),
        counts_(chain.table_size()) {}

  // Returns false if the beam leaves no path.
  bool run(Posteriors& result) {
    NodeValues first(chain, 0);
    const auto log_likelihood = go_back() ? backward_.begin(first) : std::nullopt;
    if (!log_likelihood) return false;
    result.log_likelihood = *log_likelihood;
    std::copy_n(first.data(), chain.nodes(), &counts_[chain.start_row()]);
    go_forward(std::move(first), result);
    if (!workspace.trained_scorer) result.transitions = chain.transition_counts(counts_);
    return true;
  }

 protected:
  ~Trellis() = default;

  RunWriter run_writer(Sharing sharing, Posteriors& result) {
    Scorer& scorer = workspace.trained_scorer ? *workspace.trained_scorer : workspace.scorer;
    return {trained_chain, scorer, utterance.frames, sharing, options.smallest_posterior, result};
  }

  // Takes backward_ to frame 0, or returns false if no node is left on the way.
  virtual bool go_back() = 0;
  // From the posteriors of starting at each node, makes the runs and moments, and fills counts_.
  virtual void go_forward(NodeValues first, Posteriors& result) = 0;

  const int64_t frames_;
  Backward backward_;
  std::vector<double> counts_;  // a table of arcs
  decltype(&baseline::step_forward) step_forward_ = VISEMIC_SELECT(step_forward);
};

bool run_markov(const Pass& pass, Posteriors& result);
bool run_semi_markov(const Pass& pass, Posteriors& result);

}  // namespace visemic
