// Which states an utterance visits, and for how long.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hmm/model_set.hpp"

namespace visemic::mlpg {

// Appends the emitting states, from 0, met by taking the likeliest transition to a state not yet
// visited. Unless `may_skip`, a tee model is entered. Returns false if that leads to no exit.
bool likeliest_path(const ModelSet& set, int32_t model, bool may_skip, std::vector<int32_t>& path);

// Writes the whole numbers d >= 1 that add up to `frames`, or as near as they can, and minimise
// the sum of (d - mean)^2 / variance.
void share_frames(std::span<const double> means, std::span<const double> variances, int64_t frames,
                  std::span<int32_t> durations);

}  // namespace visemic::mlpg
