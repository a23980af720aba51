#include "decode/token_passing.hpp"

#include <algorithm>
#include <functional>

#include "support/interrupt.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

constexpr int kMostBeamSteps = 100, kMostDoublings = 6;
// In a graph this large, the scorer's check for Ctrl-C, once a block, is too rare.
constexpr int64_t kLargeGraph = 3'000;

}  // namespace

TokenPassing::TokenPassing(const Mixtures& mixtures)
    : scorer_(mixtures), set_(mixtures.set()), place_of_model_(set_.model_states.size(), kNone) {}

SearchResult TokenPassing::run(const SearchGraph& graph, Frames frames,
                               const SearchOptions& options) {
  require(frames.count < SearchGraph::kNoPath, "there are too many frames");
  graph_ = &graph;
  options_ = options;
  Pruning pruning = options.pruning;
  SearchResult result = attempt(frames, pruning);
  if (result.finished) return result;
  const int64_t fewest = graph.fewest_frames();
  const auto hopeful = [&] { return !result.finished && fewest <= frames.count; };
  for (int step = 0;
       step < kMostBeamSteps && hopeful() && pruning.beam > 0 && options.beam_step > 0 &&
       pruning.beam + options.beam_step <= options.beam_limit;
       ++step) {
    pruning.beam += options.beam_step;
    result = attempt(frames, pruning);
  }
  for (int step = 0; !options.partial && hopeful() &&
                     (pruning.beam > 0 || pruning.word_beam > 0 || pruning.most_models > 0);
       ++step) {
    const int factor = step < kMostDoublings ? 2 : 0;
    pruning = {factor * pruning.beam, factor * pruning.word_beam, factor * pruning.most_models};
    result = attempt(frames, pruning);
  }
  result.found = result.finished || (options.partial && result.found);
  result.fewest_frames = fewest;
  return result;
}

SearchResult TokenPassing::attempt(Frames frames, Pruning pruning) {
  const bool is_large =
      std::ssize(graph_->nodes) * (1 + options_.alternatives.tokens) > kLargeGraph;
  start();
  cross_links();
  while (frame_ < frames.count) {
    if (frame_ % kBlockFrames == 0) begin_block(frames);
    if (is_large) check_interrupt();
    if (pruning.most_models > 0) limit_models(pruning.most_models);
    score_new_models();
    take_frame(pruning);
    ++frame_;
    cross_links();
  }
  SearchResult result = finish();
  result.found = result.score > kLowestScore;
  result.beam = pruning.beam;
  result.active_models = static_cast<double>(steps_) / std::max(frame_, 1);
  return result;
}

void TokenPassing::start() {
  models_.reserve(graph_->nodes.size());
  active_.assign(graph_->nodes.size() / 64 + 1, 0);
  to_cross_ = active_;
  to_cross_[graph_->start / 64] = bit(graph_->start);
  frame_ = 0;
  steps_ = 0;
  threshold_ = word_threshold_ = kLowestScore;
  reset();
}

void TokenPassing::begin_block(Frames frames) {
  scorer_.load(frames, frame_);
  is_scored_.assign(active_.size(), 0);
  for (const int32_t model : scored_) place_of_model_[model] = kNone;
  scored_.clear();
  output_count_ = 0;
}

void TokenPassing::score_new_models() {
  for (size_t word = 0; word < active_.size(); ++word) {
    for_each_bit(word, active_[word] & ~is_scored_[word], [&](int32_t index) {
      const Node& node = graph_->nodes[index];
      models_[index] = {node.topology, node.slot, score_model(node.model)};
    });
    is_scored_[word] |= active_[word];
  }
}

// Returns where the model's scores lie in outputs_. They are right from this frame on.
int32_t TokenPassing::score_model(int32_t model) {
  if (place_of_model_[model] != kNone) return place_of_model_[model];
  const auto states = set_.model_states[model];
  const int64_t place = output_count_;
  output_count_ += std::ssize(states) * kBlockFrames;
  if (output_count_ > INT32_MAX) throw std::bad_alloc();
  outputs_.resize(std::max<size_t>(outputs_.size(), output_count_ + kSlotUnit));
  scorer_.narrow_to({frame_ % kBlockFrames, kBlockFrames});
  for (size_t state = 0; state < states.size(); ++state) {
    float row[kBlockFrames];
    scorer_.score_state(states[state], row);
    for (int lane = frame_ % kBlockFrames; lane < kBlockFrames; ++lane)
      outputs_[place + lane * states.size() + state] = row[lane];
  }
  scored_.push_back(model);
  return place_of_model_[model] = static_cast<int32_t>(place);
}

void TokenPassing::limit_models(int64_t most) {
  bests_.clear();
  for_each_active([&](int32_t index) { bests_.push_back(best_in(index)); });
  if (std::ssize(bests_) <= most) return;
  std::ranges::nth_element(bests_, bests_.begin() + most - 1, std::greater<>());
  for_each_active([&](int32_t index) {
    if (best_in(index) >= bests_[most - 1]) return;
    active_[index / 64] &= ~bit(index);
    drop(index);
  });
}

std::vector<Visit> TokenPassing::visits_after(Mark left, std::span<const Mark> marks) const {
  std::vector<Visit> visits;
  Mark entered = left;
  for (auto mark = marks.rbegin(); mark != marks.rend(); entered = *mark++) {
    const Node& node = graph_->nodes[mark->node];
    double link_score = left.node == kNone ? 0 : kImpossible;
    if (left.node != kNone) {
      for (const auto& link : graph_->links_from(graph_->nodes[left.node])) {
        if (link.target == mark->node) link_score = std::max<double>(link_score, link.score);
      }
    }
    if (entered.state != kNone) {
      visits.push_back({node.model, node.entry, entered.state, entered.frame, mark->frame,
                        mark->score - entered.score, 0});
    }
    if (mark->state == kNone) {
      visits.push_back({node.model, node.entry, kNone, left.frame, mark->frame,
                        mark->score - left.score - link_score, link_score});
      left = *mark;
    }
  }
  return visits;
}

}  // namespace visemic
