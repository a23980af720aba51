// Which models of a Chain the backward pass keeps at each frame.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "hmm/chain.hpp"

namespace visemic {

// With neither limit, nothing is pruned.
struct Beam {
  double width = INFINITY;  // below the best log probability
  int nodes = 0;            // the most to keep, or 0 for any number

  bool prunes() const { return std::isfinite(width) || nodes > 0; }
};

class Band {
 public:
  // `ends`, unless empty, confines each model to the frames before its end and from the previous
  // model's end on, give or take `tolerance` frames. A negative end is free.
  Band(const Chain& chain, int64_t frames, std::span<const int32_t> ends, int64_t tolerance);

  // The models to evaluate at `frame`, given those kept at the frame after it.
  Range candidates(int64_t frame, Range kept_after, Beam beam) const;

  // The candidates to keep, given their nodes' backward log probabilities.
  Range survivors(int64_t frame, Range candidates, const double* beta, Beam beam) const;

  // The models that a path can be in at `frame`.
  Range possible(int64_t frame) const { return possible_[frame]; }

 private:
  const Chain& chain_;
  bool is_confined_;
  std::vector<Range> possible_;
};

}  // namespace visemic
