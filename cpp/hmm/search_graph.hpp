// A network of models, laid out for Viterbi search.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <stdexcept>
#include <vector>

#include "hmm/model_set.hpp"

namespace visemic {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

// The log probabilities of one transition matrix. Emitting states count from 0.
struct Topology {
  static constexpr int kEntry = -1;
  struct Arc {
    int from;
    double score;
  };
  struct ChainStep {
    double arrive, stay;
  };

  Topology(std::span<const float> matrix, int emitting);

  int states;
  std::vector<std::vector<Arc>> arcs_into;  // for each emitting state
  std::vector<Arc> exits;                   // from emitting states
  double skip;                              // from entry to exit: a tee model's
  // Filled if each state is reached only from itself and the one before, and only the last
  // leads out.
  std::vector<ChainStep> chain;
  int64_t fewest_frames;
};

// What SearchGraph is made from. Paths run from node 0 to node 1, neither of which has a model.
struct GraphPlan {
  static constexpr int32_t kJunction = -1, kWordEnd = -2;
  std::vector<int32_t> models;  // for each node: a model, kJunction or kWordEnd
  std::vector<double> scores;   // for each node without a model: added to paths through it
  std::vector<int32_t> sources, targets;
  std::vector<double> link_scores;
};

// Thrown for a loop that takes no frames.
struct EmptyLoop : std::runtime_error {
  explicit EmptyLoop(int32_t on_loop) : std::runtime_error("a loop takes no time"), node(on_loop) {}
  int32_t node;  // in the plan
};

// Nodes are renumbered so that one that can be crossed in no time follows all that lead to it.
struct SearchGraph {
  static constexpr int64_t kNoPath = std::numeric_limits<int32_t>::max();
  struct Link {
    int32_t target;
    float score;
    bool to_model, takes_no_time;  // of the target
  };
  struct Node {
    const Topology* topology;  // null without a model
    double score;
    int32_t model, planned_as;
    int32_t first_token;
    int32_t first_link, last_link;
    bool may_end_word;  // whether only tee models lie between this model and a word's end
  };

  // `topologies` has an item for each transition matrix of the set, and must outlive the graph.
  SearchGraph(const GraphPlan& plan, const ModelSet& set, std::span<const Topology> topologies);

  std::span<const Link> links_from(const Node& node) const {
    return {links.data() + node.first_link, links.data() + node.last_link};
  }
  // The length of the shortest path, or kNoPath.
  int64_t fewest_frames() const;

  std::vector<Node> nodes;
  std::vector<Link> links;
  int32_t start, end, tokens = 0;
};

}  // namespace visemic
