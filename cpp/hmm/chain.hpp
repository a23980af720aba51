// The models of one transcription, joined into a single HMM of emitting states.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hmm/model_set.hpp"
#include "hmm/range.hpp"

namespace visemic {

// The fewest frames in which a transition matrix leads from its entry to its exit: 0 for a tee
// model, and more than any utterance has if it cannot.
int64_t shortest_crossing(std::span<const float> matrix, int size);

// The expected number of uses of one element of an array.
struct Count {
  int64_t position;
  double count;
};

// A "node" is one emitting state of one model of the transcription. An arc joins two nodes, and
// passes through any entry states, exit states and tee models between them. Arcs are stored by
// diagonal, so that vectors can run along the nodes: arc (k, n) leads from n to n + offsets[k].
class Chain {
 public:
  // Rows are padded by this much, so that a vector may start at the last node.
  static constexpr int kPadding = 16;

  Chain(const ModelSet& set, std::span<const int32_t> models);

  int models() const { return static_cast<int>(shortest_.size()); }
  int nodes() const { return static_cast<int>(states_.size()); }
  int32_t state(int node) const { return states_[node]; }
  Range nodes_of(int model) const { return {first_nodes_[model], first_nodes_[model + 1]}; }
  Range nodes_of(Range range) const { return {first_nodes_[range.begin], first_nodes_[range.end]}; }
  // The fewest frames in which a model can be crossed: 0 for a tee model.
  int64_t shortest(int model) const { return shortest_[model]; }
  int64_t shortest_path() const;

  std::span<const int> offsets() const { return offsets_; }
  int diagonals() const { return static_cast<int>(offsets_.size()); }
  // The longest step that an arc takes, in either direction.
  int reach() const { return reach_; }

  // A table of arcs has a row for each diagonal, then one for starting at each node, then one for
  // finishing there.
  int64_t stride() const { return (nodes() + 2 * kPadding - 1) / kPadding * kPadding; }
  int64_t start_row() const { return diagonals() * stride(); }
  int64_t finish_row() const { return start_row() + stride(); }
  int64_t table_size() const { return finish_row() + stride(); }
  const double* log_arcs() const { return log_arcs_.data(); }

  // Credits a table of arc counts to the transitions that the arcs pass through.
  std::vector<Count> transition_counts(std::span<const double> arc_counts) const;

 private:
  // `from` is kNone at the start of the chain, and `to` at its finish.
  struct Arc {
    int from, to;
    double log_probability;
    Range route;  // in routes_
  };

  void add_arcs_within(const ModelSet& set, int32_t model, int first_node);
  void add_arcs_onward(const ModelSet& set, std::span<const int32_t> models, int from,
                       int next_model, std::vector<int64_t> route);
  void add_arc(const ModelSet& set, int from, int to, std::span<const int64_t> route);
  int64_t place_of(const Arc& arc) const;

  std::vector<int32_t> states_;
  std::vector<int> first_nodes_{0};
  std::vector<int64_t> shortest_;
  std::vector<Arc> arcs_;
  std::vector<int64_t> routes_;  // positions in ModelSet::transitions.values
  std::vector<int> offsets_;
  int reach_ = 0;
  std::vector<double> log_arcs_;
};

}  // namespace visemic
