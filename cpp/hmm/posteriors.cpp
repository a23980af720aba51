#include "hmm/posteriors.hpp"

#include <algorithm>
#include <numeric>

#include "support/interrupt.hpp"

namespace visemic {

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
    row_of(node)[lane] = static_cast<float>(posteriors[node]);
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
    std::fill_n(row_of(node), kBlockFrames, 0.0f);
    visited_[node] = {};
  }
  nodes_ = {chain_.nodes(), 0};
}

void RunWriter::write_node(int node, int64_t first_frame) {
  const ModelSet& set = scorer_.mixtures().set();
  int64_t whole_weights = kNone;  // streams with a single Gaussian share one copy
  for (int stream = 0; stream < set.streams(); ++stream) {
    if (scorer_.mixtures().stream_start(stream + 1) > frames_.width) break;
    const int32_t pdf = set.pdf(chain_.state(node), stream);
    const auto components = scorer_.mixtures()[pdf];
    const auto add_run = [&](size_t c, Range frames, int64_t first_weight) {
      result_.runs.push_back({&components[c], components[c].gaussian, stream,
                              frames.end - frames.begin, first_frame + frames.begin, first_weight});
      if (stream > 0) return;
      const auto weights = result_.weights.begin() + first_weight;
      result_.states.push_back(
          {chain_.state(node), std::reduce(weights, result_.weights.end(), 0.0)});
    };
    if (components.size() == 1 && !set.multi_space[stream]) {
      if (whole_weights == kNone) {
        whole_weights = std::ssize(result_.weights);
        append_weights(row_of(node), visited_[node]);
      }
      add_run(0, visited_[node], whole_weights);
      continue;
    }
    if (components.empty()) continue;
    if (!is_loaded_) scorer_.load(frames_, first_frame);
    is_loaded_ = true;
    const float* rows = shares(node, stream);
    for (size_t c = 0; c < components.size(); ++c) {
      const int64_t first_weight = std::ssize(result_.weights);
      const Range frames = append_weights(rows + c * kBlockFrames, visited_[node]);
      if (!frames.empty()) add_run(c, frames, first_weight);
    }
  }
}

const float* RunWriter::shares(int node, int stream) {
  const ModelSet& set = scorer_.mixtures().set();
  const int32_t pdf = set.pdf(chain_.state(node), stream);
  const auto components = scorer_.mixtures()[pdf];
  const int count = static_cast<int>(components.size());
  const Range frames = visited_[node];
  float* const rows = scorer_.score_components(pdf, stream, frames);
  if (sharing_ == Sharing::likeliest) {
    give_to_likeliest_(components.data(), rows, count, frames, row_of(node));
    return rows;
  }
  const float weight = set.stream_weight(chain_.state(node), stream);
  if (sharing_ == Sharing::tempered && weight > 0 && weight != 1) {
    for (int c = 0; c < count; ++c) {
      for (int frame = frames.begin; frame < frames.end; ++frame)
        rows[c * kBlockFrames + frame] *= weight;
    }
  }
  share_out_rows_(rows, count, frames, row_of(node));
  return rows;
}

Range RunWriter::append_weights(const float* row, Range frames) {
  while (!frames.empty() && row[frames.begin] < smallest_) ++frames.begin;
  while (!frames.empty() && row[frames.end - 1] < smallest_) --frames.end;
  const auto added =
      result_.weights.insert(result_.weights.end(), row + frames.begin, row + frames.end);
  std::transform(added, result_.weights.end(), added,
                 [smallest = smallest_](float weight) { return weight < smallest ? 0 : weight; });
  return frames;
}

}  // namespace visemic
