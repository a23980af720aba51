// Viterbi search by token passing. The score of state j after frame t is
//
//   d_t(j) = log b_j(o_t) + max over i of  d_(t-1)(i) + log a_ij
//
// and between frames the tokens that leave models cross links, junctions and tee models. This is
// what does not depend on how many tokens a state holds.
#pragma once

#include <bit>
#include <vector>

#include "decode/search_graph.hpp"
#include "hmm/scoring.hpp"

namespace visemic {

// 0 turns a limit off.
struct Pruning {
  double beam = 0, word_beam = 0;
  int64_t most_models = 0;
};

struct Alternatives {
  int tokens = 0;                  // in each state; 0 if only the best path is wanted
  int hypotheses = 1;              // the length of the N-best list
  bool lattice = false;            // whether to describe every arc
  std::span<const int32_t> words;  // of each pronunciation
};

struct SearchOptions {
  Pruning pruning;
  double beam_step = 0, beam_limit = 0;  // the wider beams to try first after a failure
  bool partial = false;  // after those, settle for the best unfinished path instead of widening
  bool models = true, states = false;  // whose frames must be recorded, beside the words'
  Alternatives alternatives;
};

// A visit to one state of a node, or (with state kNone) to the whole node, after those of its
// states. A state's score has the transition out of it but not the one in; a node's leaves out the
// link to it.
struct Visit {
  int32_t model, entry;  // as in GraphPlan::Node
  int32_t state, start, end;
  double score, link_score;
};

// Nodes are word ends, in order of time, between a first and a last that have no pronunciation.
struct WordLattice {
  std::vector<int32_t> entries, frames;
  std::vector<int32_t> sources, targets;
  std::vector<double> acoustic_scores, link_scores;
  std::vector<std::vector<Visit>> visits;  // for each arc, if models were recorded
};

struct SearchResult {
  bool found = false, finished = false;
  std::vector<std::vector<Visit>> paths;  // the best first
  WordLattice lattice;
  double score = 0, beam = 0, active_models = 0;
  int64_t fewest_frames = 0;  // worked out only after a failure
};

// Each thread has its own.
class TokenPassing {
 public:
  explicit TokenPassing(const Mixtures& mixtures);
  virtual ~TokenPassing() = default;

  // Widens the beam until there is a path, or until nothing is pruned.
  virtual SearchResult run(const SearchGraph& graph, Frames frames, const SearchOptions& options);

 protected:
  using Node = SearchGraph::Node;
  // A path that has met kLogZero is below this; no other is.
  static constexpr double kLowestScore = 1e-6 * kLogZero;
  static constexpr Mark kOrigin{0, kNone, kNone, kNone, 0};

  // Leaves one token, at the start node.
  virtual void reset() = 0;
  // Moves every active model's tokens on by a frame, and sets the thresholds.
  virtual void take_frame(Pruning pruning) = 0;
  virtual void cross_links() = 0;
  virtual double best_in(int32_t index) const = 0;
  virtual void drop(int32_t index) = 0;
  virtual SearchResult finish() = 0;

  static uint64_t bit(int32_t node) { return uint64_t{1} << (node & 63); }

  template <class Task>
  static void for_each_bit(size_t word, uint64_t bits, Task&& task) {
    for (; bits; bits &= bits - 1) task(static_cast<int32_t>(word * 64 + std::countr_zero(bits)));
  }

  template <class Task>
  void for_each_active(Task&& task) const {
    for (size_t word = 0; word < active_.size(); ++word) for_each_bit(word, active_[word], task);
  }

  // Takes in order the nodes that can be crossed in no time, including those further on that a
  // token then reaches.
  template <class Task>
  void for_each_to_cross(Task&& task) {
    for (size_t word = 0; word < to_cross_.size(); ++word) {
      while (const uint64_t left = to_cross_[word]) {
        to_cross_[word] = left & (left - 1);
        task(static_cast<int32_t>(word * 64 + std::countr_zero(left)));
      }
    }
  }

  void note_arrival(SearchGraph::Link link) {
    if (link.to_model) active_[link.target >> 6] |= bit(link.target);
    if (link.takes_no_time) to_cross_[link.target >> 6] |= bit(link.target);
  }

  void set_threshold(double best, Pruning pruning) {
    threshold_ = std::max(pruning.beam > 0 ? best - pruning.beam : kImpossible, kLowestScore);
  }

  // `marks` are those that follow `left`, the last first.
  std::vector<Visit> visits_after(Mark left, std::span<const Mark> marks) const;

  const SearchGraph* graph_ = nullptr;
  SearchOptions options_;
  // Sets of nodes: the models that hold tokens, and the nodes whose entering token is yet to cross
  // them in no time.
  std::vector<uint64_t> active_, to_cross_;
  Buffer<ActiveModel> models_;
  std::vector<float> outputs_;
  int32_t frame_ = 0;
  int64_t steps_ = 0;
  double threshold_ = 0, word_threshold_ = 0;

 private:
  SearchResult attempt(Frames frames, Pruning pruning);
  void start();
  void begin_block(Frames frames);
  void score_new_models();
  int32_t score_model(int32_t model);
  void limit_models(int64_t most);

  Scorer scorer_;
  const ModelSet& set_;
  std::vector<uint64_t> is_scored_;  // the nodes that are scored in this block
  std::vector<double> bests_;
  // The physical models scored in this block, and where each model's scores are (or kNone).
  std::vector<int32_t> scored_, place_of_model_;
  int64_t output_count_ = 0;
};

}  // namespace visemic
