// Viterbi alignment of a text that may differ from what was said.
//
// A text of W words has W + 1 places, one before each word and one at the end. At each place a path
// may take the word, take a pause, or enter a gap. A gap holds any number of frames and passes over
// any number of words. Frame scores are log likelihood ratios against the gap, which so scores 0.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "decode/path_tree.hpp"
#include "decode/search.simd.hpp"

namespace visemic {

struct TextGraph {
  struct State {
    int32_t columns[2];  // it takes the better of these two scores
    float stay, leave;   // log probabilities
  };

  std::vector<State> states;
  // Chain c is the states from chain_starts[c], left to right. Place p has the chains from
  // place_starts[p]: its pause, and then its word's pronunciations.
  std::vector<int64_t> chain_starts, place_starts;
  int phone_states;                // the states of each phone
  std::vector<double> edge_costs;  // of starting or ending a gap at each place
  double skip_cost;                // of each word that a gap passes over
  // Only the words this near to the best path's place are searched, so time is linear in frames.
  int64_t behind, ahead;
};

class TextSearch {
 public:
  explicit TextSearch(TextGraph graph);

  // Takes the next frames, whose scores have shape (frames, width).
  void advance(std::span<const float> scores, int64_t width);

  // Returns the best path in rows of three: a frame; the first state of the phone that starts
  // there, or kNone for a gap; and the score until then. A gap that only passes over words has no
  // frames. The last row is the end.
  std::vector<double> finish();

 private:
  struct Token {
    double score = -std::numeric_limits<double>::infinity();
    int32_t history = kNone;
  };

  int64_t places() const { return std::ssize(gaps_); }
  int64_t first_state(int64_t place) const {
    return graph_.chain_starts[graph_.place_starts[place]];
  }
  void move_band(int64_t low, int64_t high);
  void make_room();
  void take_frame(int64_t chain, Token entering, const float* scores);
  Token leaving(int64_t first_chain, int64_t stop_chain) const;
  void join();

  const TextGraph graph_;
  std::vector<Token> tokens_, gaps_, arrivals_;  // by state; by place; by place
  PathTree<Mark> paths_;
  int64_t low_ = 0, high_ = 0;  // the places being searched
  int32_t frame_ = 0;
};

}  // namespace visemic
