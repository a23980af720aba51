#include "hmm/band.hpp"

#include <algorithm>

#include "support/require.hpp"

namespace visemic {

Band::Band(const Chain& chain, int64_t frames, std::span<const int32_t> ends, int64_t tolerance)
    : chain_(chain), is_confined_(!ends.empty()), possible_(frames) {
  const int models = chain.models();
  require(ends.empty() || std::ssize(ends) == models, "each model needs an end frame");
  // Model q can start no sooner than earliest[q] and must be over by latest[q + 1].
  std::vector<int64_t> earliest(models + 1, 0), latest(models + 1, frames);
  for (int q = 0; q < models; ++q) earliest[q + 1] = earliest[q] + chain.shortest(q);
  for (int q = models - 1; q >= 0; --q) latest[q] = latest[q + 1] - chain.shortest(q);
  // A label too short for its model pushes the later boundaries back.
  for (int q = 1; q < models && is_confined_; ++q) {
    const int64_t soonest = earliest[q - 1] + chain.shortest(q - 1);
    earliest[q] = soonest;
    if (ends[q - 1] < 0) continue;
    earliest[q] = std::min(std::max(ends[q - 1] - tolerance, soonest), latest[q]);
    latest[q] = std::min(std::max(ends[q - 1] + tolerance, earliest[q]), latest[q]);
  }
  for (int q = models - 1; q > 0; --q)
    latest[q] = std::min(latest[q], latest[q + 1] - chain.shortest(q));
  Range range;
  for (int64_t frame = 0; frame < frames; ++frame) {
    while (range.end < models && earliest[range.end] <= frame) ++range.end;
    while (range.begin < range.end && latest[range.begin + 1] <= frame) ++range.begin;
    possible_[frame] = range;
  }
}

Range Band::candidates(int64_t frame, Range kept_after, Beam beam) const {
  if (!beam.prunes() || is_confined_ || frame + 1 == std::ssize(possible_)) return possible(frame);
  return {std::max(kept_after.begin - 1, possible(frame).begin), kept_after.end};
}

Range Band::survivors(int64_t frame, Range kept, const double* beta, Beam beam) const {
  if (!beam.prunes() || kept.empty()) return kept;
  const auto best_of = [&](auto models) {
    const Range nodes = chain_.nodes_of(models);
    double best = beta[nodes.begin];
    for (int node = nodes.begin + 1; node < nodes.end; ++node) best = std::max(best, beta[node]);
    return best;
  };
  // As in HTK, models that cannot be reached so early still set the threshold.
  const double threshold = best_of(kept) - beam.width;
  while (best_of(kept.begin) < threshold) ++kept.begin;
  while (best_of(kept.end - 1) < threshold) --kept.end;
  kept = kept.within(possible(frame));
  while (beam.nodes > 0 && kept.end - kept.begin > 1 &&
         chain_.nodes_of(kept).end - chain_.nodes_of(kept).begin > beam.nodes) {
    best_of(kept.begin) < best_of(kept.end - 1) ? ++kept.begin : --kept.end;
  }
  return kept;
}

}  // namespace visemic
