// Viterbi search by token passing. The score of state j after frame t is
//
//   d_t(j) = log b_j(o_t) + max over i of  d_(t-1)(i) + log a_ij
//
// and between frames the tokens that leave models cross links, junctions and tee models.
#pragma once

#include <vector>

#include "hmm/path_tree.hpp"
#include "hmm/scoring.hpp"
#include "hmm/search_graph.hpp"

namespace visemic {

// 0 turns a limit off.
struct Pruning {
  double beam = 0, word_beam = 0;
  int64_t most_models = 0;
};

struct SearchOptions {
  Pruning pruning;
  double beam_step = 0, beam_limit = 0;  // the wider beams to try first after a failure
  bool states = false;                   // whether to record each state's frames
  bool partial = false;  // after those, settle for the best unfinished path instead of widening
};

// A stay in one state of a node, or (with state kNone) in the whole node, after those of its
// states. A state's score has the transition out of it but not the one in; a node's leaves out the
// link to it.
struct Visit {
  int32_t node, state, start, end;
  double score, link_score;
};

struct SearchResult {
  bool found = false, finished = false;
  std::vector<Visit> visits;
  double score = 0, beam = 0, active_models = 0;
  int64_t fewest_frames = 0;  // worked out only after a failure
};

// Each thread has its own.
class Search {
 public:
  explicit Search(const Mixtures& mixtures);

  // Widens the beam until there is a path, or until nothing is pruned.
  SearchResult run(const SearchGraph& graph, Frames frames, const SearchOptions& options);

 private:
  using Node = SearchGraph::Node;
  struct Token {
    double score = kImpossible;
    int32_t history = kNone;
    int32_t row = 0;  // where a state's scores lie in rows_
  };
  struct NodeState {
    Token entry;
    double best = kImpossible, exit = kImpossible;  // of its states' tokens, and of leaving them
  };

  SearchResult attempt(Frames frames, Pruning pruning, bool states);
  void reset();
  void begin_block(Frames frames);
  void score_model(int32_t index);
  template <bool kStates>
  void take_frame(Pruning pruning);
  template <bool kStates>
  void step_chain(int32_t index);
  template <bool kStates>
  void step_any(int32_t index);
  Token exit_token(const Node& node) const;
  void apply_beam();
  void cross_links();
  void leave(int32_t index);
  void pass_on(int32_t index, Token token);
  void deactivate(int32_t index);
  void limit_models(int64_t most);
  template <class Task>
  void for_each_active(Task&& task);
  template <class Task>
  void for_each_token(Task&& task);
  std::vector<Visit> trace_back(int32_t history) const;

  Scorer scorer_;
  const ModelSet& set_;
  const SearchGraph* graph_ = nullptr;
  std::vector<Token> tokens_, scratch_;
  std::vector<NodeState> node_states_;
  // Sets of nodes: the models that hold tokens; those whose rows are for this block; and the nodes
  // that a token is about to leave.
  std::vector<uint64_t> active_, has_rows_, leaving_;
  std::vector<double> bests_;
  PathTree paths_;
  Token final_;
  int32_t frame_ = 0;
  int64_t steps_ = 0;
  double threshold_ = 0, word_threshold_ = 0;
  // The states scored in this block, their rows, and each state's row (or kNone).
  std::vector<int32_t> scored_, row_of_state_;
  std::vector<float> rows_;
};

}  // namespace visemic
