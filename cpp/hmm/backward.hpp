// The part of the backward pass that HMMs and HSMMs share: scoring nodes on demand, and carrying
// log probabilities back across the arcs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "hmm/chain.hpp"
#include "hmm/scoring.hpp"
#include "hmm/trellis.simd.hpp"

namespace visemic {

// A value for each node, with a margin that vectors may overrun by an arc and their own length.
class NodeValues {
 public:
  NodeValues(const Chain& chain, double value)
      : margin_(chain.reach() + Chain::kPadding), values_(chain.stride() + 2 * margin_, value) {}

  double* data() { return values_.data() + margin_; }
  const double* data() const { return values_.data() + margin_; }
  double& operator[](int node) { return data()[node]; }
  double operator[](int node) const { return data()[node]; }

  // Sets the nodes of `range` that are not in `kept`.
  void fill_outside(Range range, Range kept, double value) {
    for (int n = range.begin; n < std::min(range.end, kept.begin); ++n) data()[n] = value;
    for (int n = std::max(range.begin, kept.end); n < range.end; ++n) data()[n] = value;
  }

 private:
  int64_t margin_;
  std::vector<double> values_;
};

inline Arcs arcs_from(const Chain& chain, Range nodes) {
  return {chain.log_arcs(), chain.offsets().data(), chain.diagonals(), chain.stride(), nodes.begin,
          nodes.end};
}

class Backward {
 public:
  // The log probabilities of the rest of the utterance from some frame, given each node there.
  struct Checkpoint {
    Range nodes;
    std::vector<double> values;
  };

  Backward(const Chain& chain, Scorer& scorer, Frames frames, bool best_only);

  // Sets beta() for `nodes`: the log probability of all later frames if the node's arcs are taken
  // after `frame`. Writes each arc's share to `choices`, which is laid out like the chain's arcs.
  void cross_arcs(int64_t frame, Range nodes, float* choices);
  double* beta() { return beta_.data(); }

  // Adds the frame's output to beta() for `nodes`, drops all other nodes, and returns the outputs.
  const float* emit(int64_t frame, Range nodes);

  // After frame 0: returns the log likelihood and writes the first frame's posteriors, unless
  // there is no path.
  std::optional<double> begin(NodeValues& posteriors) const;

  Checkpoint save() const;
  void restore(const Checkpoint& checkpoint);

 private:
  void keep_only(Range nodes);
  void score(Range nodes);

  const Chain& chain_;
  Scorer& scorer_;
  Frames frames_;
  bool best_only_;
  NodeValues beta_, after_;
  Range live_;  // the nodes of after_ that are not log zero

  int64_t block_ = -1;
  Range scored_;
  std::vector<float> scores_by_node_, scores_by_frame_;

  decltype(&baseline::step_back) step_back_ = VISEMIC_SELECT(step_back);
  decltype(&baseline::add_scores) add_scores_ = VISEMIC_SELECT(add_scores);
  decltype(&baseline::transpose) transpose_ = VISEMIC_SELECT(transpose);
};

}  // namespace visemic
