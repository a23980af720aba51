// The vector loop of Viterbi search, with one lane for each state of a model.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace visemic {

// A model's tokens lie in consecutive slots: its entry's, then its states', padded to a multiple
// of this.
constexpr int kSlotUnit = 8;

// A step in a token's history.
struct Mark {
  double score;
  int32_t previous, node;
  int32_t state;  // the one entered, or kNone on leaving the node
  int32_t frame;  // the next to be taken
};

// The log probabilities of one transition matrix. Emitting states count from 0; the entry is -1.
struct Steps {
  struct Exit {
    int from;
    double score;
  };
  int states, diagonals, exit_count;
  const int* offsets;  // falling: an arc of diagonal k leads from s - offsets[k] to s
  const double* arcs;  // a row of `stride` for each diagonal, by the state reached
  int stride;
  const Exit* exits;
  bool is_usual;  // at most kSlotUnit states, which only stay or step to the next, and one exit
};

struct Tokens {
  double* scores;
  int32_t* histories;
};

struct ActiveModel {
  const Steps* steps;
  int32_t slot;
  int32_t outputs;  // where its states' scores start: a row of them for each frame of the block
};

struct Departure {
  double score;
  int32_t history, node;
};

struct FrameStep {
  int32_t frame;
  double threshold;  // tokens that would go on from no more than this are dropped
  uint64_t* active;  // a bit for each node; cleared for models that lose their last token
  int64_t words;
  const ActiveModel* models;  // for each node
  const float* outputs;
  Tokens tokens;  // with a margin of a model's length at each end
  Tokens spare;   // room for any one model
  Departure* departures;
  Mark* marks;  // null, unless entering a state is to leave one
  int32_t mark_count;
};

struct FrameResult {
  double best;
  int64_t models, departures;
  int32_t mark_count;
};

// Moves every active model's tokens on by a frame, and lists the best that could leave each.
VISEMIC_DECLARE_SIMD(FrameResult step_models(const FrameStep& step))

}  // namespace visemic
