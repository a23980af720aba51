// What forward-backward learns about one utterance.
#pragma once

#include <cstdint>
#include <vector>

#include "hmm/chain.hpp"
#include "hmm/scoring.hpp"

namespace visemic {

// The posteriors of one mixture component, at one node, over consecutive frames. Some may be zero.
struct Run {
  const Component* component;
  int32_t gaussian;  // the component's, at hand for threads that pass over most runs
  int32_t stream;
  int32_t frames;
  int64_t first_frame;
  int64_t first_weight;  // in Posteriors::weights
};

// Posterior-weighted sums of 1, d and d^2 over the visits to one node, where d is the duration.
struct DurationMoments {
  double count = 0, frames = 0, squares = 0;
};

struct Posteriors {
  bool is_aligned = false;
  bool is_too_large = false;  // an HSMM trellis outgrew its limit
  double forced_beam = 0;     // the width that made it fit, if one was needed
  int64_t frames_needed = 0;  // by the shortest path
  double log_likelihood = 0;
  std::vector<Run> runs;  // in order of block, so any one node's are in order of time
  std::vector<float> weights;
  std::vector<Count> transitions;                 // by position in ModelSet::transitions.values
  std::vector<Count> states;                      // the weights of the first stream's runs
  std::vector<DurationMoments> duration_moments;  // for each node, if asked for
};

// How a state's posterior is divided among its components.
enum class Sharing {
  posterior,
  tempered,   // as HTS does for HSMMs: posteriors raised to the stream's weight, unless that is 0
  likeliest,  // all to the component with the highest density, whatever its weight
  none,       // make no runs
};

// Turns the posteriors of nodes, given frame by frame, into runs of component posteriors.
class RunWriter {
 public:
  // Posteriors under `smallest` are dropped.
  RunWriter(const Chain& chain, Scorer& scorer, Frames frames, Sharing sharing, double smallest,
            Posteriors& result);

  // Call for every frame in order. It may move the scorer after the last frame of a block.
  void record(int64_t frame, Range nodes, const double* posteriors);

 private:
  void write_block(int64_t first_frame);
  void write_node(int node, int64_t first_frame);
  float* row_of(int node) { return &block_[node * size_t{kBlockFrames}]; }
  // Returns a row for each component, with its part of the node's row.
  const float* shares(int node, int stream);
  // Appends the part of a block's row that matters to the weights, and returns its frames.
  Range append_weights(const float* row, Range frames);

  const Chain& chain_;
  Scorer& scorer_;
  Frames frames_;
  Sharing sharing_;
  float smallest_;
  Posteriors& result_;
  std::vector<float> block_;    // a row of frames for each node
  std::vector<Range> visited_;  // for each node, the frames of the block at which it counts
  Range nodes_;
  bool is_loaded_ = false;

  decltype(&baseline::share_out_rows) share_out_rows_ = VISEMIC_SELECT(share_out_rows);
  decltype(&baseline::give_to_likeliest) give_to_likeliest_ = VISEMIC_SELECT(give_to_likeliest);
};

}  // namespace visemic
