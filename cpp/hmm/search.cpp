#include "hmm/search.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "support/interrupt.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

// A path that has met kLogZero is below this; no other is.
constexpr double kLowestScore = 1e-6 * kLogZero;
// Not a power of two, so that the rows do not all compete for a few cache sets.
constexpr int kRowStride = kBlockFrames + 16;
constexpr int kMostBeamSteps = 100, kMostDoublings = 6;
// In a graph this large, the scorer's check for Ctrl-C, once a block, is too rare.
constexpr int64_t kLargeGraph = 10'000;

// Which way a path goes cannot be predicted, so these choices must not become branches.
int32_t choose(bool first, int32_t a, int32_t b) { return b ^ ((a ^ b) & -int32_t{first}); }

double choose(bool first, double a, double b) {
  const auto x = std::bit_cast<int64_t>(a), y = std::bit_cast<int64_t>(b);
  return std::bit_cast<double>(y ^ ((x ^ y) & -int64_t{first}));
}

uint64_t bit(int32_t node, bool set = true) { return uint64_t{set} << (node & 63); }

template <class Task>
void for_each_bit(size_t word, uint64_t bits, Task&& task) {
  for (; bits; bits &= bits - 1) task(static_cast<int32_t>(word * 64 + std::countr_zero(bits)));
}

}  // namespace

Search::Search(const Mixtures& mixtures)
    : scorer_(mixtures), set_(mixtures.set()), row_of_state_(set_.state_weights.size(), kNone) {}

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
  const int64_t marks_in_a_frame = std::ssize(graph_->nodes) + (states ? graph_->tokens : 0) + 1;
  const auto histories = [&](auto&& visit) {
    for_each_token([&](Token& token) { visit(token.history); });
  };
  reset();
  paths_.make_room(marks_in_a_frame, histories);
  cross_links();
  while (frame_ < frames.count) {
    if (frame_ % kBlockFrames == 0) begin_block(frames);
    if (marks_in_a_frame > kLargeGraph) check_interrupt();
    if (pruning.most_models > 0) limit_models(pruning.most_models);
    paths_.make_room(marks_in_a_frame, histories);
    states ? take_frame<true>(pruning) : take_frame<false>(pruning);
    ++frame_;
    apply_beam();
    cross_links();
  }
  SearchResult result;
  result.finished = final_.score > kImpossible;
  if (!result.finished) {
    for_each_token(
        [&](const Token& token) { final_ = token.score > final_.score ? token : final_; });
  }
  result.found = final_.score > kLowestScore;
  result.visits = trace_back(final_.history);
  result.score = final_.score;
  result.beam = pruning.beam;
  result.active_models = static_cast<double>(steps_) / std::max(frame_, 1);
  return result;
}

void Search::reset() {
  tokens_.assign(graph_->tokens, {});
  node_states_.assign(graph_->nodes.size(), {});
  active_.assign(graph_->nodes.size() / 64 + 1, 0);
  leaving_ = active_;
  paths_.clear();
  frame_ = 0;
  steps_ = 0;
  threshold_ = word_threshold_ = kLowestScore;
  node_states_[graph_->start].entry.score = 0;
  leaving_[graph_->start / 64] = bit(graph_->start);
}

template <class Task>
void Search::for_each_active(Task&& task) {
  for (size_t word = 0; word < active_.size(); ++word) for_each_bit(word, active_[word], task);
}

template <class Task>
void Search::for_each_token(Task&& task) {
  for_each_active([&](int32_t index) {
    const Node& node = graph_->nodes[index];
    if (node_states_[index].entry.score > kImpossible) task(node_states_[index].entry);
    for (int state = 0; state < node.topology->states; ++state) {
      if (Token& token = tokens_[node.first_token + state]; token.score > kImpossible) task(token);
    }
  });
}

void Search::begin_block(Frames frames) {
  scorer_.load(frames, frame_);
  has_rows_.assign(active_.size(), 0);
  for (const int32_t state : scored_) row_of_state_[state] = kNone;
  scored_.clear();
}

void Search::score_model(int32_t index) {
  const Node& node = graph_->nodes[index];
  for (Token* token = &tokens_[node.first_token];
       const int32_t state : set_.model_states[node.model]) {
    int32_t& row = row_of_state_[state];
    if (row == kNone) {
      row = static_cast<int32_t>(scored_.size()) * kRowStride;
      scored_.push_back(state);
      rows_.resize(std::max(rows_.size(), scored_.size() * kRowStride));
      scorer_.score_state(state, &rows_[row]);
    }
    token++->row = row;
  }
}

template <bool kStates>
void Search::take_frame(Pruning pruning) {
  double best = kImpossible, best_word = kImpossible;
  for (size_t word = 0; word < active_.size(); ++word) {
    for_each_bit(word, active_[word] & ~has_rows_[word],
                 [&](int32_t index) { score_model(index); });
    has_rows_[word] |= active_[word];
  }
  for_each_active([&](int32_t index) {
    const Node& node = graph_->nodes[index];
    NodeState& state = node_states_[index];
    node.topology->chain.empty() ? step_any<kStates>(index) : step_chain<kStates>(index);
    state.entry.score = kImpossible;
    best = std::max(best, state.best);
    if (pruning.word_beam > 0 && node.may_end_word) best_word = std::max(best_word, state.exit);
    ++steps_;
  });
  threshold_ = std::max(pruning.beam > 0 ? best - pruning.beam : kImpossible, kLowestScore);
  word_threshold_ = best_word - pruning.word_beam;
}

template <bool kStates>
void Search::step_chain(int32_t index) {
  const Node& node = graph_->nodes[index];
  const float* const emissions = rows_.data() + frame_ % kBlockFrames;
  const double threshold = threshold_;
  PathTree::Mark* const marks = paths_.data();
  int32_t mark_count = paths_.size();
  Token before = node_states_[index].entry;
  Token* token = &tokens_[node.first_token];
  double best = kImpossible, last = kImpossible;
  for (int32_t state = 0; const auto& step : node.topology->chain) {
    const Token old = *token;
    const double arrive = before.score + step.arrive, stay = old.score + step.stay;
    const double score = std::max(arrive, stay);
    const bool arrives = arrive >= stay, alive = score > threshold;
    if constexpr (kStates) {
      marks[mark_count] = {score, before.history, index, state++, frame_};
      before.history = mark_count;
      mark_count += arrives & alive;
    }
    token->history = choose(arrives, before.history, old.history);
    token->score = last = choose(alive, score + emissions[old.row], kImpossible);
    best = std::max(best, last);
    ++token;
    before = old;
  }
  if constexpr (kStates) paths_.resize(mark_count);
  node_states_[index].best = best;
  node_states_[index].exit = last + node.topology->exits[0].score;
}

template <bool kStates>
void Search::step_any(int32_t index) {
  const Node& node = graph_->nodes[index];
  const int states = node.topology->states;
  Token* const tokens = &tokens_[node.first_token];
  if (std::ssize(scratch_) <= states) scratch_.resize(states + 1);
  Token* const old = scratch_.data() + 1;
  old[Topology::kEntry] = node_states_[index].entry;
  std::copy_n(tokens, states, old);
  double best = kImpossible;
  for (int state = 0; state < states; ++state) {
    double score = kImpossible;
    int32_t from = state;
    for (const auto& arc : node.topology->arcs_into[state]) {
      const double candidate = old[arc.from].score + arc.score;
      from = choose(candidate > score, arc.from, from);
      score = std::max(score, candidate);
    }
    Token& token = tokens[state];
    token.score = kImpossible;
    if (!(score > threshold_)) continue;
    token.history = old[from].history;
    if (kStates && from != state)
      token.history = paths_.add({score, token.history, index, state, frame_});
    token.score = score + rows_[token.row + frame_ % kBlockFrames];
    best = std::max(best, token.score);
  }
  node_states_[index].best = best;
  node_states_[index].exit = exit_token(node).score;
}

Search::Token Search::exit_token(const Node& node) const {
  Token best;
  for (const auto& arc : node.topology->exits) {
    const Token& token = tokens_[node.first_token + arc.from];
    best.history = choose(token.score + arc.score > best.score, token.history, best.history);
    best.score = std::max(best.score, token.score + arc.score);
  }
  return best;
}

// Sorts the models without a branch first, then deals with each sort.
void Search::apply_beam() {
  for (size_t word = 0; word < active_.size(); ++word) {
    uint64_t dead = 0, leaving = 0;
    for_each_bit(word, active_[word], [&](int32_t index) {
      dead |= bit(index, node_states_[index].best < threshold_);
      leaving |= bit(index, node_states_[index].exit > threshold_);
    });
    for_each_bit(word, dead, [&](int32_t index) { deactivate(index); });
    leaving_[word] = leaving;
  }
}

// Takes nodes in order, including those further on that a token reaches and can cross in no time.
void Search::cross_links() {
  final_ = {};
  for (size_t word = 0; word < leaving_.size(); ++word) {
    while (const uint64_t left = leaving_[word]) {
      leaving_[word] = left & (left - 1);
      leave(static_cast<int32_t>(word * 64 + std::countr_zero(left)));
    }
  }
}

void Search::leave(int32_t index) {
  const Node& node = graph_->nodes[index];
  Token token = node_states_[index].entry;
  if (node.topology) {
    token.score += node.topology->skip;
    if (const Token exit = exit_token(node); exit.score >= token.score) token = exit;
  } else {
    node_states_[index].entry.score = kImpossible;
    if (node.model == GraphPlan::kWordEnd && token.score < word_threshold_) return;
    token.score += node.score;
    if (index == graph_->end) final_ = token;
  }
  if (token.score > threshold_) pass_on(index, token);
}

void Search::pass_on(int32_t index, Token token) {
  const int32_t history = paths_.add({token.score, token.history, index, kNone, frame_});
  const double threshold = threshold_;
  for (const auto link : graph_->links_from(graph_->nodes[index])) {
    const double score = token.score + link.score;
    Token& entry = node_states_[link.target].entry;
    if (score > std::max(entry.score, threshold)) {
      entry = {score, history};
      active_[link.target >> 6] |= bit(link.target, link.to_model);
      leaving_[link.target >> 6] |= bit(link.target, link.takes_no_time);
    }
  }
}

void Search::deactivate(int32_t index) {
  const Node& node = graph_->nodes[index];
  active_[index / 64] &= ~bit(index);
  node_states_[index].entry.score = node_states_[index].best = kImpossible;
  for (int state = 0; state < node.topology->states; ++state) {
    tokens_[node.first_token + state].score = kImpossible;
  }
}

void Search::limit_models(int64_t most) {
  const auto best_of = [&](int32_t index) {
    return std::max(node_states_[index].best, node_states_[index].entry.score);
  };
  bests_.clear();
  for_each_active([&](int32_t index) { bests_.push_back(best_of(index)); });
  if (std::ssize(bests_) <= most) return;
  std::ranges::nth_element(bests_, bests_.begin() + most - 1, std::greater<>());
  for_each_active([&](int32_t index) {
    if (best_of(index) < bests_[most - 1]) deactivate(index);
  });
}

std::vector<Visit> Search::trace_back(int32_t history) const {
  std::vector<PathTree::Mark> marks;
  for (; history != kNone; history = marks.back().previous) marks.push_back(paths_[history]);
  std::vector<Visit> visits;
  PathTree::Mark left{0, kNone, kNone, kNone, 0}, entered = left;
  for (auto mark = marks.rbegin(); mark != marks.rend(); entered = *mark++) {
    const int32_t planned = graph_->nodes[mark->node].planned_as;
    double link_score = left.node == kNone ? 0 : kImpossible;
    if (left.node != kNone) {
      for (const auto& link : graph_->links_from(graph_->nodes[left.node])) {
        if (link.target == mark->node) link_score = std::max<double>(link_score, link.score);
      }
    }
    if (entered.state != kNone) {
      visits.push_back(
          {planned, entered.state, entered.frame, mark->frame, mark->score - entered.score, 0});
    }
    if (mark->state == kNone) {
      visits.push_back({planned, kNone, left.frame, mark->frame,
                        mark->score - left.score - link_score, link_score});
      left = *mark;
    }
  }
  return visits;
}

}  // namespace visemic
