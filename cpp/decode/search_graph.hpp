// A network of models, laid out for Viterbi search.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <stdexcept>
#include <vector>

#include "decode/search.simd.hpp"
#include "hmm/model_set.hpp"

namespace visemic {

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

// Owns the arrays of one transition matrix's Steps.
class Topology : public Steps {
 public:
  Topology(std::span<const float> matrix, int emitting);
  Topology(Topology&&) = default;

  double skip;  // from entry to exit: a tee model's
  int64_t fewest_frames;

 private:
  std::vector<int> offsets_;
  std::vector<double> arcs_;
  std::vector<Exit> exits_;
};

// What SearchGraph is made from. Paths run from node kStart to kEnd, neither of which has a model.
struct GraphPlan {
  static constexpr int32_t kStart = 0, kEnd = 1;
  static constexpr int32_t kJunction = -1, kWordEnd = -2;
  struct Node {
    int32_t model;  // or kJunction, or kWordEnd
    int32_t entry;  // the pronunciation that ends here, or kNone
    double score;   // without a model: added to paths through it
  };
  struct Link {
    int32_t source, target;
    double score;
  };
  std::vector<Node> nodes;
  std::vector<Link> links;
};

// Thrown for a loop that takes no frames.
struct EmptyLoop : std::runtime_error {
  explicit EmptyLoop(int32_t on_loop)
      : std::runtime_error("a loop takes no time"), entry(on_loop) {}
  int32_t entry;  // or kNone if it has only null nodes
};

// Nodes are renumbered so that one that can be crossed in no time follows all that lead to it.
struct SearchGraph {
  static constexpr int64_t kNoPath = std::numeric_limits<int32_t>::max();
  struct Link {
    int32_t target, slot;
    float score;
    bool to_model, takes_no_time;  // of the target
  };
  struct Node : GraphPlan::Node {
    const Topology* topology;  // null without a model
    int32_t slot;              // of the token that enters it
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
  std::vector<Link> links;  // each node's in falling order of score
  int32_t start, end;
  int32_t slots = 0, states = 0;
  int32_t margin = 0;  // the most slots that a model has; as many lie unused at each end
};

}  // namespace visemic
