#include "decode/search.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "support/interrupt.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

// A path that has met kLogZero is below this; no other is.
constexpr double kLowestScore = 1e-6 * kLogZero;
constexpr int kMostBeamSteps = 100, kMostDoublings = 6;
// In a graph this large, the scorer's check for Ctrl-C, once a block, is too rare.
constexpr int64_t kLargeGraph = 10'000;

uint64_t bit(int32_t node) { return uint64_t{1} << (node & 63); }

template <class Task>
void for_each_bit(size_t word, uint64_t bits, Task&& task) {
  for (; bits; bits &= bits - 1) task(static_cast<int32_t>(word * 64 + std::countr_zero(bits)));
}

}  // namespace

Search::Search(const Mixtures& mixtures)
    : scorer_(mixtures), set_(mixtures.set()), place_of_model_(set_.model_states.size(), kNone) {}

SearchResult Search::run(const SearchGraph& graph, Frames frames, const SearchOptions& options) {
  require(frames.count < SearchGraph::kNoPath, "there are too many frames");
  graph_ = &graph;
  Pruning pruning = options.pruning;
  SearchResult result = attempt(frames, pruning, options.states);
  if (result.finished) return result;
  const int64_t fewest = graph.fewest_frames();
  const auto hopeful = [&] { return !result.finished && fewest <= frames.count; };
  for (int step = 0;
       step < kMostBeamSteps && hopeful() && pruning.beam > 0 && options.beam_step > 0 &&
       pruning.beam + options.beam_step <= options.beam_limit;
       ++step) {
    pruning.beam += options.beam_step;
    result = attempt(frames, pruning, options.states);
  }
  for (int step = 0; !options.partial && hopeful() &&
                     (pruning.beam > 0 || pruning.word_beam > 0 || pruning.most_models > 0);
       ++step) {
    const int factor = step < kMostDoublings ? 2 : 0;
    pruning = {factor * pruning.beam, factor * pruning.word_beam, factor * pruning.most_models};
    result = attempt(frames, pruning, options.states);
  }
  result.found = result.finished || (options.partial && result.found);
  result.fewest_frames = fewest;
  return result;
}

SearchResult Search::attempt(Frames frames, Pruning pruning, bool states) {
  // A tee model can be left by two tokens.
  const int64_t marks_in_a_frame =
      2 * std::ssize(graph_->nodes) + (states ? graph_->states : 0) + 1;
  const auto histories = [&](auto&& visit) {
    for_each_token([&](int slot) { visit(histories_[slot]); });
  };
  reset();
  paths_.make_room(marks_in_a_frame, histories);
  cross_links();
  while (frame_ < frames.count) {
    if (frame_ % kBlockFrames == 0) begin_block(frames);
    if (marks_in_a_frame > kLargeGraph) check_interrupt();
    if (pruning.most_models > 0) limit_models(pruning.most_models);
    paths_.make_room(marks_in_a_frame, histories);
    take_frame(pruning, states);
    ++frame_;
    cross_links();
  }
  SearchResult result;
  result.finished = final_.score > kImpossible;
  if (!result.finished) {
    for_each_token([&](int slot) {
      if (scores_[slot] > final_.score) final_ = {scores_[slot], histories_[slot], kNone};
    });
  }
  result.found = final_.score > kLowestScore;
  result.visits = trace_back(final_.history);
  result.score = final_.score;
  result.beam = pruning.beam;
  result.active_models = static_cast<double>(steps_) / std::max(frame_, 1);
  return result;
}

void Search::reset() {
  scores_.assign(graph_->slots + size_t(graph_->margin), kImpossible);
  histories_.assign(scores_.size(), kNone);
  models_.reserve(graph_->nodes.size());
  departures_.reserve(graph_->nodes.size());
  active_.assign(graph_->nodes.size() / 64 + 1, 0);
  to_cross_ = active_;
  paths_.clear();
  frame_ = 0;
  steps_ = departure_count_ = 0;
  threshold_ = word_threshold_ = kLowestScore;
  scores_[graph_->nodes[graph_->start].slot] = 0;
  to_cross_[graph_->start / 64] = bit(graph_->start);
}

Range Search::slots_of(int32_t index) const {
  const Node& node = graph_->nodes[index];
  return {node.slot, node.slot + 1 + node.topology->states};
}

template <class Task>
void Search::for_each_active(Task&& task) {
  for (size_t word = 0; word < active_.size(); ++word) for_each_bit(word, active_[word], task);
}

template <class Task>
void Search::for_each_token(Task&& task) {
  for_each_active([&](int32_t index) {
    for (auto [slot, end] = slots_of(index); slot < end; ++slot) {
      if (scores_[slot] > kImpossible) task(slot);
    }
  });
}

void Search::begin_block(Frames frames) {
  scorer_.load(frames, frame_);
  is_scored_.assign(active_.size(), 0);
  for (const int32_t model : scored_) place_of_model_[model] = kNone;
  scored_.clear();
  output_count_ = 0;
}

// Returns where the model's scores lie in outputs_. They are right from this frame on.
int32_t Search::score_model(int32_t model) {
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

// A model whose tokens all fall under the new threshold drops out at the next frame.
void Search::take_frame(Pruning pruning, bool states) {
  for (size_t word = 0; word < active_.size(); ++word) {
    for_each_bit(word, active_[word] & ~is_scored_[word], [&](int32_t index) {
      const Node& node = graph_->nodes[index];
      models_[index] = {node.topology, node.slot, score_model(node.model)};
    });
    is_scored_[word] |= active_[word];
  }
  const FrameResult result = step_models_({
      .frame = frame_,
      .threshold = threshold_,
      .active = active_.data(),
      .words = std::ssize(active_),
      .models = models_.data(),
      .outputs = outputs_.data(),
      .tokens = {scores_.data(), histories_.data()},
      .spare = {&scores_[graph_->slots], &histories_[graph_->slots]},
      .departures = departures_.data(),
      .marks = states ? paths_.data() : nullptr,
      .mark_count = paths_.size(),
  });
  paths_.resize(result.mark_count);
  steps_ += result.models;
  const double threshold =
      std::max(pruning.beam > 0 ? result.best - pruning.beam : kImpossible, kLowestScore);
  double best_word = kImpossible;
  int64_t kept = 0;
  for (const Departure token : std::span(departures_.data(), result.departures)) {
    if (pruning.word_beam > 0 && graph_->nodes[token.node].may_end_word)
      best_word = std::max(best_word, token.score);
    departures_[kept] = token;
    kept += token.score > threshold;
  }
  departure_count_ = kept;
  threshold_ = threshold;
  word_threshold_ = best_word - pruning.word_beam;
}

// After the tokens that leave models, takes in order the nodes that can be crossed in no time,
// including those further on that a token then reaches.
void Search::cross_links() {
  final_ = {kImpossible, kNone, kNone};
  for (const Departure token : std::span(departures_.data(), departure_count_)) pass_on(token);
  for (size_t word = 0; word < to_cross_.size(); ++word) {
    while (const uint64_t left = to_cross_[word]) {
      to_cross_[word] = left & (left - 1);
      cross(static_cast<int32_t>(word * 64 + std::countr_zero(left)));
    }
  }
}

inline void Search::cross(int32_t index) {
  const Node& node = graph_->nodes[index];
  Departure token{scores_[node.slot], histories_[node.slot], index};
  if (node.topology) {
    token.score += node.topology->skip;
  } else {
    scores_[node.slot] = kImpossible;
    if (node.model == GraphPlan::kWordEnd && token.score < word_threshold_) return;
    token.score += node.score;
    if (index == graph_->end) final_ = token;
  }
  if (token.score > threshold_) pass_on(token);
}

[[gnu::always_inline]] inline void Search::pass_on(Departure token) {
  const int32_t history = paths_.add({token.score, token.history, token.node, kNone, frame_});
  const double threshold = threshold_;
  for (const auto link : graph_->links_from(graph_->nodes[token.node])) {
    const double score = token.score + link.score;
    if (!(score > threshold)) break;
    if (!(score > scores_[link.slot])) continue;
    scores_[link.slot] = score;
    histories_[link.slot] = history;
    if (link.to_model) active_[link.target >> 6] |= bit(link.target);
    if (link.takes_no_time) to_cross_[link.target >> 6] |= bit(link.target);
  }
}

void Search::limit_models(int64_t most) {
  const auto scores_of = [&](int32_t index) {
    const auto [begin, end] = slots_of(index);
    return std::span(scores_).subspan(begin, end - begin);
  };
  bests_.clear();
  for_each_active([&](int32_t index) { bests_.push_back(std::ranges::max(scores_of(index))); });
  if (std::ssize(bests_) <= most) return;
  std::ranges::nth_element(bests_, bests_.begin() + most - 1, std::greater<>());
  for_each_active([&](int32_t index) {
    if (std::ranges::max(scores_of(index)) >= bests_[most - 1]) return;
    active_[index / 64] &= ~bit(index);
    std::ranges::fill(scores_of(index), kImpossible);
  });
}

std::vector<Visit> Search::trace_back(int32_t history) const {
  std::vector<Mark> marks;
  for (; history != kNone; history = marks.back().previous) marks.push_back(paths_[history]);
  std::vector<Visit> visits;
  Mark left{0, kNone, kNone, kNone, 0}, entered = left;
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
