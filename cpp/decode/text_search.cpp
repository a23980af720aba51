#include "decode/text_search.hpp"

#include <algorithm>

#include "support/interrupt.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

bool divides(const std::vector<int64_t>& starts, size_t count) {
  return starts.size() > 1 && starts.front() == 0 && starts.back() == int64_t(count) &&
         std::ranges::adjacent_find(starts, std::greater_equal{}) == starts.end();
}

}  // namespace

TextSearch::TextSearch(TextGraph graph) : graph_(std::move(graph)), tokens_(graph_.states.size()) {
  require(divides(graph_.chain_starts, graph_.states.size()) &&
              divides(graph_.place_starts, graph_.chain_starts.size() - 1),
          "every place needs a chain, and every chain a state");
  require(graph_.phone_states > 0 && graph_.behind >= 0 && graph_.ahead > 0, "bad sizes");
  require(graph_.edge_costs.size() + 1 == graph_.place_starts.size(), "every place needs a cost");
  gaps_.resize(graph_.edge_costs.size());
  arrivals_.resize(gaps_.size());
  move_band(0, graph_.ahead);
  make_room();
  join();
}

void TextSearch::advance(std::span<const float> scores, int64_t width) {
  const int64_t best = std::ranges::max_element(gaps_, {}, &Token::score) - gaps_.begin();
  move_band(best - graph_.behind, best + graph_.ahead);
  for (int64_t state = first_state(low_); state < first_state(high_); ++state) {
    for (const int32_t column : graph_.states[state].columns) {
      require(column >= 0 && column < width, "a state's column is not among the scores");
    }
  }
  for (size_t start = 0; start < scores.size(); start += width) {
    check_interrupt();
    make_room();
    for (int64_t place = low_; place < high_; ++place) {
      for (auto chain = graph_.place_starts[place]; chain < graph_.place_starts[place + 1];) {
        take_frame(chain++, arrivals_[place], &scores[start]);
      }
    }
    ++frame_;
    join();
  }
}

std::vector<double> TextSearch::finish() {
  move_band(0, places());
  make_room();
  join();
  std::vector<double> path{arrivals_.back().score, kNone, double(frame_)};
  for (int32_t mark = arrivals_.back().history; mark != kNone; mark = paths_[mark].previous) {
    const Mark& step = paths_[mark];
    path.insert(path.end(), {step.score, double(step.state), double(step.frame)});
  }
  std::ranges::reverse(path);
  return path;
}

// Gaps outlive the band, so a path that a false match left behind can still be taken up again.
void TextSearch::move_band(int64_t low, int64_t high) {
  low = std::max<int64_t>(low, 0), high = std::min(high, places());
  for (int64_t place = low_; place < high_; ++place) {
    if (place >= low && place < high) continue;
    std::fill(tokens_.begin() + first_state(place), tokens_.begin() + first_state(place + 1),
              Token{});
    arrivals_[place] = {};
  }
  low_ = low, high_ = high;
}

void TextSearch::make_room() {
  paths_.make_room(first_state(high_) - first_state(low_) + high_ - low_, [&](auto visit) {
    for (auto* tokens : {&tokens_, &gaps_, &arrivals_}) {
      for (Token& token : *tokens) visit(token.history);
    }
  });
}

void TextSearch::take_frame(int64_t chain, Token entering, const float* scores) {
  int within_phone = 0;
  for (auto index = graph_.chain_starts[chain]; index < graph_.chain_starts[chain + 1]; ++index) {
    const TextGraph::State& state = graph_.states[index];
    const Token old = tokens_[index];
    Token best{old.score + state.stay, old.history};
    if (entering.score > best.score) {
      best = entering;
      if (!within_phone) {
        best.history = paths_.add({best.score, best.history, 0, int32_t(index), frame_});
      }
    }
    best.score += std::max(scores[state.columns[0]], scores[state.columns[1]]);
    tokens_[index] = best;
    entering = {old.score + state.leave, old.history};
    if (++within_phone == graph_.phone_states) within_phone = 0;
  }
}

TextSearch::Token TextSearch::leaving(int64_t first_chain, int64_t stop_chain) const {
  Token best;
  for (int64_t chain = first_chain; chain < stop_chain; ++chain) {
    const int64_t last = graph_.chain_starts[chain + 1] - 1;
    const double score = tokens_[last].score + graph_.states[last].leave;
    if (score > best.score) best = {score, tokens_[last].history};
  }
  return best;
}

// Moves the tokens that take no frame: out of words and pauses, and into, along and out of gaps.
void TextSearch::join() {
  for (int64_t place = low_; place < high_; ++place) {
    // The last word's pronunciations lie just before this place's pause.
    const int64_t pause = graph_.place_starts[place];
    Token arrival = leaving(place ? graph_.place_starts[place - 1] + 1 : pause, pause + 1);
    if (!place && !frame_) arrival.score = 0;
    Token& gap = gaps_[place];
    const double edge = graph_.edge_costs[place];
    if (place && gaps_[place - 1].score - graph_.skip_cost > gap.score) {
      gap = {gaps_[place - 1].score - graph_.skip_cost, gaps_[place - 1].history};
    }
    if (arrival.score - edge > gap.score) {
      gap = {arrival.score - edge, paths_.add({arrival.score, arrival.history, 0, kNone, frame_})};
    }
    arrivals_[place] =
        gap.score - edge > arrival.score ? Token{gap.score - edge, gap.history} : arrival;
  }
}

}  // namespace visemic
