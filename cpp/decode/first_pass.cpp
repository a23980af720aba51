#include "decode/first_pass.hpp"

#include <algorithm>
#include <functional>

namespace visemic {

void FirstPass::reset() {
  Search::reset();
  thresholds_.clear();
  exits_.clear();
  survivors_.assign(active_.size(), 0);
  active_since_.resize(graph_->nodes.size());
}

void FirstPass::take_frame(Pruning pruning) {
  Search::take_frame(pruning);
  thresholds_.push_back({threshold_, word_threshold_});
  for (size_t word = 0; word < active_.size(); ++word) {
    for_each_bit(word, active_[word] & ~survivors_[word],
                 [&](int32_t index) { active_since_[index] = frame_; });
  }
  survivors_ = active_;
}

void FirstPass::cross_links() {
  const int32_t first = paths_.size();
  Search::cross_links();
  for (int32_t mark = first; mark < paths_.size() && exits_.size() < kMostExits; ++mark) {
    const int32_t index = paths_[mark].node;
    if (!graph_->nodes[index].topology) continue;
    const bool survived = survivors_[index / 64] & bit(index);  // a tee model need not have
    exits_.push_back({index, survived ? active_since_[index] : frame_, frame_});
  }
}

// Going back in time, a model is needed if a token leaves it for a word's end or a needed model.
std::optional<Schedule> FirstPass::schedule() const {
  if (exits_.size() == kMostExits) return std::nullopt;
  Schedule schedule{thresholds_, {}, {}};
  std::vector<int32_t> needed_from(graph_->nodes.size(), INT32_MAX);
  for (auto exit = exits_.rbegin(); exit != exits_.rend(); ++exit) {
    if (needed_from[exit->node] <= exit->since) continue;
    const auto is_needed = [&](SearchGraph::Link link) {
      return !link.to_model || needed_from[link.target] <= exit->frame;
    };
    if (std::ranges::none_of(graph_->links_from(graph_->nodes[exit->node]), is_needed)) continue;
    needed_from[exit->node] = exit->since;
    schedule.starts.push_back({exit->since, exit->node});
    schedule.ends.push_back({exit->frame, exit->node});
  }
  std::ranges::sort(schedule.starts, std::greater<>(), &Schedule::Event::frame);
  return schedule;
}

}  // namespace visemic
