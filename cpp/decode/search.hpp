// Viterbi search by token passing. The score of state j after frame t is
//
//   d_t(j) = log b_j(o_t) + max over i of  d_(t-1)(i) + log a_ij
//
// and between frames the tokens that leave models cross links, junctions and tee models.
#pragma once

#include <vector>

#include "decode/path_tree.hpp"
#include "decode/search_graph.hpp"
#include "hmm/scoring.hpp"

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

// A visit to one state of a node, or (with state kNone) to the whole node, after those of its
// states. A state's score has the transition out of it but not the one in; a node's leaves out the
// link to it.
struct Visit {
  int32_t model, entry;  // as in GraphPlan::Node
  int32_t state, start, end;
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

  SearchResult attempt(Frames frames, Pruning pruning, bool states);
  void reset();
  void begin_block(Frames frames);
  int32_t score_model(int32_t model);
  void take_frame(Pruning pruning, bool states);
  void cross_links();
  void cross(int32_t index);
  void pass_on(Departure token);
  void limit_models(int64_t most);
  Range slots_of(int32_t index) const;
  template <class Task>
  void for_each_active(Task&& task);
  template <class Task>
  void for_each_token(Task&& task);
  std::vector<Visit> trace_back(int32_t history) const;

  Scorer scorer_;
  const ModelSet& set_;
  const SearchGraph* graph_ = nullptr;
  // A token for each slot of the graph, and then spare room for one model's.
  std::vector<double> scores_;
  std::vector<int32_t> histories_;
  // Sets of nodes: the models that hold tokens; those that are scored in this block; and the nodes
  // whose entering token is yet to cross them in no time.
  std::vector<uint64_t> active_, is_scored_, to_cross_;
  Buffer<ActiveModel> models_;
  Buffer<Departure> departures_;
  int64_t departure_count_ = 0;
  std::vector<double> bests_;
  PathTree paths_;
  Departure final_{};
  int32_t frame_ = 0;
  int64_t steps_ = 0;
  double threshold_ = 0, word_threshold_ = 0;
  // The physical models scored in this block, their scores, and where each model's are (or kNone).
  std::vector<int32_t> scored_, place_of_model_;
  std::vector<float> outputs_;
  int64_t output_count_ = 0;
  decltype(&baseline::step_models) step_models_ = VISEMIC_SELECT(step_models);
};

}  // namespace visemic
