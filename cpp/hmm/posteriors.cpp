#include "hmm/posteriors.hpp"

#include <algorithm>
#include <numeric>

#include "support/interrupt.hpp"

namespace visemic {
namespace {

void give_all_to_likeliest(std::span<const Component> components, float* rows, const float* whole) {
  for (int frame = 0; frame < kBlockFrames; ++frame) {
    const auto density = [&](size_t c) {
      return rows[c * kBlockFrames + frame] - components[c].log_weight;
    };
    size_t best = 0;
    for (size_t c = 1; c < components.size(); ++c) best = density(c) > density(best) ? c : best;
    for (size_t c = 0; c < components.size(); ++c) {
      rows[c * kBlockFrames + frame] = c == best ? whole[frame] : 0;
    }
  }
}

}  // namespace

RunWriter::RunWriter(const Chain& chain, Scorer& scorer, Frames frames, Sharing sharing,
                     double smallest, Posteriors& result)
    : chain_(chain),
      scorer_(scorer),
      frames_(frames),
      sharing_(sharing),
      smallest_(std::max(static_cast<float>(smallest), 1e-18f)),
      result_(result),
      block_(chain.nodes() * size_t{kBlockFrames}),
      visited_(chain.nodes()),
      nodes_{chain.nodes(), 0} {}

void RunWriter::record(int64_t frame, Range nodes, const double* posteriors) {
  if (sharing_ == Sharing::none) return;
  const int lane = static_cast<int>(frame % kBlockFrames);
  for (int node = nodes.begin; node < nodes.end; ++node) {
    if (posteriors[node] < smallest_) continue;
    block_[node * size_t{kBlockFrames} + lane] = static_cast<float>(posteriors[node]);
    if (visited_[node].empty()) visited_[node].begin = lane;
    visited_[node].end = lane + 1;
  }
  nodes_ = {std::min(nodes_.begin, nodes.begin), std::max(nodes_.end, nodes.end)};
  if (lane + 1 == kBlockFrames || frame + 1 == frames_.count) write_block(frame - lane);
}

void RunWriter::write_block(int64_t first_frame) {
  check_interrupt();
  is_loaded_ = false;
  for (int node = nodes_.begin; node < nodes_.end; ++node) {
    if (visited_[node].empty()) continue;
    write_node(node, first_frame);
    std::fill_n(&block_[node * size_t{kBlockFrames}], kBlockFrames, 0.0f);
    visited_[node] = {};
  }
  nodes_ = {chain_.nodes(), 0};
}

void RunWriter::write_node(int node, int64_t first_frame) {
  const ModelSet& set = scorer_.mixtures().set();
  const float* whole = &block_[node * size_t{kBlockFrames}];
  int64_t whole_weights = kNone;  // streams with a single Gaussian share one copy
  for (int stream = 0; stream < set.streams(); ++stream) {
    if (scorer_.mixtures().stream_start(stream + 1) > frames_.width) break;
    const int32_t pdf = set.pdf(chain_.state(node), stream);
    const auto components = scorer_.mixtures()[pdf];
    const auto add_run = [&](size_t c, Range frames, int64_t first_weight) {
      result_.runs.push_back({&components[c], stream, frames.end - frames.begin,
                              first_frame + frames.begin, first_weight});
      if (stream > 0) return;
      const auto weights = result_.weights.begin() + first_weight;
      result_.states.push_back(
          {chain_.state(node), std::reduce(weights, result_.weights.end(), 0.0)});
    };
    if (components.size() == 1 && !set.multi_space[stream]) {
      if (whole_weights == kNone) {
        whole_weights = std::ssize(result_.weights);
        append_weights(whole, visited_[node]);
      }
      add_run(0, visited_[node], whole_weights);
      continue;
    }
    if (!is_loaded_) scorer_.load(frames_, first_frame);
    is_loaded_ = true;
    const float* rows = shares(chain_.state(node), stream, whole);
    for (size_t c = 0; c < components.size(); ++c) {
      const int64_t first_weight = std::ssize(result_.weights);
      const Range frames = append_weights(rows + c * kBlockFrames, visited_[node]);
      if (!frames.empty()) add_run(c, frames, first_weight);
    }
  }
}

const float* RunWriter::shares(int32_t state, int stream, const float* whole) {
  const ModelSet& set = scorer_.mixtures().set();
  const int32_t pdf = set.pdf(state, stream);
  if (sharing_ != Sharing::likeliest) {
    const float power = sharing_ == Sharing::tempered ? set.stream_weight(state, stream) : 1;
    return scorer_.share_among_components(pdf, stream, whole, power > 0 ? power : 1);
  }
  float* rows = scorer_.score_components(pdf, stream);
  give_all_to_likeliest(scorer_.mixtures()[pdf], rows, whole);
  return rows;
}

Range RunWriter::append_weights(const float* row, Range frames) {
  while (!frames.empty() && row[frames.begin] < smallest_) ++frames.begin;
  while (!frames.empty() && row[frames.end - 1] < smallest_) --frames.end;
  for (int frame = frames.begin; frame < frames.end; ++frame) {
    result_.weights.push_back(row[frame] < smallest_ ? 0 : row[frame]);
  }
  return frames;
}

}  // namespace visemic
