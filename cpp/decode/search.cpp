#include "decode/search.hpp"

#include <algorithm>

namespace visemic {

Range Search::slots_of(int32_t index) const {
  const Node& node = graph_->nodes[index];
  return {node.slot, node.slot + 1 + node.topology->states};
}

template <class Task>
void Search::for_each_token(Task&& task) {
  for_each_active([&](int32_t index) {
    for (auto [slot, end] = slots_of(index); slot < end; ++slot) {
      if (scores_[slot] > kImpossible) task(slot);
    }
  });
}

void Search::reset() {
  scores_.assign(graph_->slots + size_t(graph_->margin), kImpossible);
  histories_.assign(scores_.size(), kNone);
  departures_.reserve(graph_->nodes.size());
  departure_count_ = 0;
  scores_[graph_->nodes[graph_->start].slot] = 0;
  paths_.clear();
  make_room();
}

// Makes room for one frame's marks. A tee model can be left by two tokens.
void Search::make_room() {
  const int64_t marks = 2 * std::ssize(graph_->nodes) + (options_.states ? graph_->states : 0) + 1;
  paths_.make_room(
      marks, [&](auto&& visit) { for_each_token([&](int slot) { visit(histories_[slot]); }); });
}

// A model whose tokens all fall under the new threshold drops out at the next frame.
void Search::take_frame(Pruning pruning) {
  make_room();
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
      .marks = options_.states ? paths_.data() : nullptr,
      .mark_count = paths_.size(),
  });
  paths_.resize(result.mark_count);
  steps_ += result.models;
  set_threshold(result.best, pruning);
  const double threshold = threshold_;
  double best_word = kImpossible;
  int64_t kept = 0;
  for (const Departure token : std::span(departures_.data(), result.departures)) {
    if (pruning.word_beam > 0 && graph_->nodes[token.node].may_end_word)
      best_word = std::max(best_word, token.score);
    departures_[kept] = token;
    kept += token.score > threshold;
  }
  departure_count_ = kept;
  word_threshold_ = best_word - pruning.word_beam;
}

void Search::cross_links() {
  final_ = {kImpossible, kNone, kNone};
  for (const Departure token : std::span(departures_.data(), departure_count_)) pass_on(token);
  for_each_to_cross([&](int32_t index) { cross(index); });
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
    note_arrival(link);
  }
}

double Search::best_in(int32_t index) const {
  const auto [begin, end] = slots_of(index);
  return *std::max_element(&scores_[begin], &scores_[end]);
}

void Search::drop(int32_t index) {
  const auto [begin, end] = slots_of(index);
  std::fill(&scores_[begin], &scores_[end], kImpossible);
}

SearchResult Search::finish() {
  SearchResult result;
  result.finished = final_.score > kImpossible;
  if (!result.finished) {
    for_each_token([&](int slot) {
      if (scores_[slot] > final_.score) final_ = {scores_[slot], histories_[slot], kNone};
    });
  }
  std::vector<Mark> marks;
  for (int32_t mark = final_.history; mark != kNone; mark = marks.back().previous)
    marks.push_back(paths_[mark]);
  result.paths.push_back(visits_after(kOrigin, marks));
  result.score = final_.score;
  return result;
}

}  // namespace visemic
