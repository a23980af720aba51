#include "hmm/backward.hpp"

#include <algorithm>
#include <cmath>

namespace visemic {

Backward::Backward(const Chain& chain, Scorer& scorer, Frames frames, bool best_only)
    : chain_(chain),
      scorer_(scorer),
      frames_(frames),
      best_only_(best_only),
      beta_(chain, kLogZero),
      after_(chain, kLogZero),
      scores_by_node_(chain.stride() * kBlockFrames),
      scores_by_frame_(chain.stride() * kBlockFrames) {}

void Backward::cross_arcs(int64_t frame, Range nodes, float* choices) {
  if (frame + 1 < frames_.count) {
    step_back_(arcs_from(chain_, nodes), best_only_, after_.data(), beta_.data(), choices);
  } else {
    const double* finish = chain_.log_arcs() + chain_.finish_row();
    std::copy(finish + nodes.begin, finish + nodes.end, beta_.data() + nodes.begin);
  }
}

const float* Backward::emit(int64_t frame, Range nodes) {
  if (frame / kBlockFrames != block_) {
    block_ = frame / kBlockFrames;
    scorer_.load(frames_, block_ * kBlockFrames);
    scored_ = {nodes.begin, nodes.begin};
  }
  scorer_.narrow_to({0, static_cast<int>(frame % kBlockFrames) + 1});
  score({nodes.begin, scored_.begin});
  score({scored_.end, nodes.end});
  scored_ = {std::min(nodes.begin, scored_.begin), std::max(nodes.end, scored_.end)};

  const float* scores = &scores_by_frame_[frame % kBlockFrames * chain_.stride()];
  keep_only(nodes);
  add_scores_(beta_.data(), scores, nodes.begin, nodes.end, after_.data());
  return scores;
}

void Backward::score(Range nodes) {
  if (nodes.empty()) return;
  for (int node = nodes.begin; node < nodes.end; ++node) {
    scorer_.score_state(chain_.state(node), &scores_by_node_[node * size_t{kBlockFrames}]);
  }
  transpose_(&scores_by_node_[nodes.begin * size_t{kBlockFrames}], kBlockFrames,
             std::max(nodes.end - nodes.begin, Chain::kPadding), kBlockFrames,
             &scores_by_frame_[nodes.begin], chain_.stride());
}

void Backward::keep_only(Range nodes) {
  after_.fill_outside(live_, nodes, kLogZero);
  live_ = nodes;
}

std::optional<double> Backward::begin(NodeValues& posteriors) const {
  const double* start = chain_.log_arcs() + chain_.start_row();
  const auto score_of = [&](int node) { return start[node] + after_[node]; };
  int best = live_.begin;
  for (int n = live_.begin; n < live_.end; ++n) best = score_of(n) > score_of(best) ? n : best;
  if (score_of(best) < kLogImpossible) return std::nullopt;
  double sum = 0;
  for (int n = live_.begin; n < live_.end; ++n) {
    sum += posteriors[n] = best_only_ ? n == best : std::exp(score_of(n) - score_of(best));
  }
  for (int n = live_.begin; n < live_.end; ++n) posteriors[n] /= sum;
  return score_of(best) + std::log(sum);
}

Backward::Checkpoint Backward::save() const {
  return {live_, {after_.data() + live_.begin, after_.data() + live_.end}};
}

void Backward::restore(const Checkpoint& checkpoint) {
  keep_only(checkpoint.nodes);
  std::ranges::copy(checkpoint.values, after_.data() + live_.begin);
  block_ = -1;  // the scorer has been used for other frames since
}

}  // namespace visemic
