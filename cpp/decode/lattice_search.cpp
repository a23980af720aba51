#include "decode/lattice_search.hpp"

#include <algorithm>

#include "decode/lattice.hpp"
#include "support/interrupt.hpp"

namespace visemic {
namespace {

// In a smaller graph, or without pruning, a first pass rules out too little to pay for itself.
constexpr int64_t kFewestNodesForTwoPasses = 1'000;

bool needs_first_pass(const SearchGraph& graph, Pruning pruning) {
  return std::ssize(graph.nodes) >= kFewestNodesForTwoPasses &&
         (pruning.beam > 0 || pruning.most_models > 0);
}

}  // namespace

SearchResult LatticeSearch::run(const SearchGraph& graph, Frames frames,
                                const SearchOptions& options) {
  schedule_.reset();
  if (!needs_first_pass(graph, options.pruning)) return TokenPassing::run(graph, frames, options);
  SearchOptions best_only = options;
  best_only.states = false, best_only.alternatives = {};
  const SearchResult first = first_pass_.run(graph, frames, best_only);
  if (first.finished) schedule_ = first_pass_.schedule();
  if (!schedule_) return TokenPassing::run(graph, frames, options);
  SearchOptions scheduled = options;
  scheduled.pruning = {};
  SearchResult result = TokenPassing::run(graph, frames, scheduled);
  result.beam = first.beam, result.active_models = first.active_models;
  return result;
}

void LatticeSearch::reset() {
  is_closed_.clear();
  capacity_ = options_.alternatives.tokens;
  first_slots_.assign(1, 0);
  int64_t marking = options_.states ? graph_->states : 0;
  for (const Node& node : graph_->nodes) {
    is_closed_.push_back(schedule_ && node.topology);
    first_slots_.push_back(first_slots_.back() + 1 + (node.topology ? node.topology->states : 0));
    marking += options_.models ? 2 : !node.topology;  // a tee model can be left twice
  }
  marks_in_a_frame_ = marking * capacity_ + 1;
  counts_.assign(first_slots_.back() + size_t(graph_->margin), 0);
  tokens_.reserve(counts_.size() * capacity_);
  beaten_.reserve(capacity_);
  departures_.clear();
  paths_.clear();
  make_room();
  const TokenSet start = slot(first_slots_[graph_->start]);
  start.tokens[start.count++] = {0, 0, kNone, kNone};
}

template <class Task>
void LatticeSearch::for_each_token(Task&& task) {
  for_each_active([&](int32_t index) {
    for (int32_t number = first_slots_[index]; number < first_slots_[index + 1]; ++number)
      std::ranges::for_each(slot(number).all(), task);
  });
}

void LatticeSearch::make_room() {
  paths_.make_room(marks_in_a_frame_, [&](auto&& visit) {
    for_each_token([&](Token& token) { visit(token.history); });
  });
}

// As in HTK, the set with the best token stays whole, and the beam prunes the other. Of tokens from
// one word only the best stays.
[[gnu::always_inline]] inline void LatticeSearch::merge(TokenSet into, std::span<const Token> from,
                                                        double added, double links) {
  const double threshold = threshold_;
  if (from.empty() || !(from[0].score + added > threshold)) return;
  const int32_t capacity = capacity_;
  Token* const tokens = into.tokens;
  int32_t count = into.count;
  if (from[0].score + added > into.best()) {
    const std::span<const Token> beaten(beaten_.data(), count);
    for (int32_t i = 0; i < count; ++i) beaten_[i] = tokens[i];
    count = 0;
    for (const Token& token : from)
      tokens[count++] = {token.score + added, token.links + links, token.history, token.word};
    from = beaten, added = links = 0;
  }
  for (const Token& token : from) {
    const double score = token.score + added;
    if (!(score > threshold) || (count == capacity && !(score > tokens[count - 1].score))) break;
    int32_t place = 0;
    while (place < count && tokens[place].word != token.word) ++place;
    if (place < count && !(score > tokens[place].score)) continue;
    if (place == count) place = count < capacity ? count++ : count - 1;
    for (; place > 0 && score > tokens[place - 1].score; --place) tokens[place] = tokens[place - 1];
    tokens[place] = {score, token.links + links, token.history, token.word};
  }
  into.count = count;
}

void LatticeSearch::take_frame(Pruning pruning) {
  make_room();
  departures_.clear();
  double best = kImpossible, best_word = kImpossible;
  for_each_active([&](int32_t index) {
    const double own = step_model(index);
    if (own == kImpossible) {
      active_[index / 64] &= ~bit(index);
      return;
    }
    ++steps_;
    best = std::max(best, own);
    if (const double exit = best_exit(index); exit > kImpossible) {
      departures_.push_back({exit, kNone, index});
      if (pruning.word_beam > 0 && graph_->nodes[index].may_end_word)
        best_word = std::max(best_word, exit);
    }
  });
  set_threshold(best, pruning);
  word_threshold_ = best_word - pruning.word_beam;
  if (!schedule_) return;
  threshold_ = schedule_->thresholds[frame_].any;
  word_threshold_ = schedule_->thresholds[frame_].word;
}

// Does step_model's work for states that only stay or step to the next, with little copying.
inline double LatticeSearch::step_in_place(int32_t index) {
  const Steps& steps = *models_[index].steps;
  const int32_t own = first_slots_[index] + 1;
  const float* outputs = &outputs_[models_[index].outputs + frame_ % kBlockFrames * steps.states];
  double best = kImpossible;
  for (int state = steps.states - 1; state >= 0; --state) {
    const TokenSet before = slot(own + state - 1), set = slot(own + state);
    const double step = steps.arcs[state], stay = steps.arcs[steps.stride + state];
    const bool steps_in = before.best() + step > threshold_, stays = set.best() + stay > threshold_;
    const Token* from = steps_in ? before.tokens : set.tokens;
    double arc = steps_in ? step : stay;
    if (steps_in && stays) {
      const TokenSet both = slot(first_slots_.back());
      both.count = 0;
      merge(both, before.all(), step, 0);
      merge(both, set.all(), stay, 0);
      from = both.tokens, arc = 0, set.count = both.count;
    } else {
      set.count = steps_in ? before.count : stays ? set.count : 0;
    }
    const double output = outputs[state];
    for (int32_t i = 0, count = set.count; i < count; ++i)
      set.tokens[i] = {from[i].score + arc + output, from[i].links, from[i].history, from[i].word};
    best = std::max(best, set.best());
  }
  counts_[own - 1] = 0;
  return best;
}

// Returns the best score that the model then holds.
inline double LatticeSearch::step_model(int32_t index) {
  const Steps& steps = *models_[index].steps;
  if (steps.is_usual && !options_.states) return step_in_place(index);
  const int32_t own = first_slots_[index] + 1, spare = first_slots_.back();
  for (int state = 0; state < steps.states; ++state) {
    counts_[spare + state] = 0;
    for (int k = 0; k < steps.diagonals; ++k) {
      if (const double arc = steps.arcs[k * steps.stride + state]; arc > kImpossible)
        merge(slot(spare + state), slot(own + state - steps.offsets[k]).all(), arc, 0);
    }
  }
  counts_[own - 1] = 0;
  const float* outputs = &outputs_[models_[index].outputs + frame_ % kBlockFrames * steps.states];
  double best = kImpossible;
  for (int state = 0; state < steps.states; ++state) {
    const TokenSet from = slot(spare + state), to = slot(own + state);
    if (options_.states) mark_entries(from, index, state);
    const double output = outputs[state];
    std::ranges::transform(from.all(), to.tokens, [&](Token token) {
      token.score += output;
      return token;
    });
    to.count = from.count;
    best = std::max(best, to.best());
  }
  return best;
}

void LatticeSearch::mark_entries(TokenSet set, int32_t index, int32_t state) {
  for (Token& token : set.all()) {
    if (paths_[token.history].state == state) continue;
    token.history = paths_.add({{token.score, token.history, index, state, frame_}, 0, 0, 0});
  }
}

inline double LatticeSearch::best_exit(int32_t index) {
  const Steps& steps = *models_[index].steps;
  double best = kImpossible;
  for (const Steps::Exit exit : std::span(steps.exits, steps.exit_count))
    best = std::max(best, slot(first_slots_[index] + 1 + exit.from).best() + exit.score);
  return best;
}

void LatticeSearch::cross_links() {
  final_ = kNone;
  if (schedule_) start_scheduled_models();
  for (const Departure departure : departures_) {
    if (departure.score > threshold_) leave_model(departure.node);
  }
  for_each_to_cross([&](int32_t index) { cross(index); });
  if (schedule_) end_scheduled_models();
}

void LatticeSearch::start_scheduled_models() {
  for (auto& due = schedule_->starts; !due.empty() && due.back().frame == frame_; due.pop_back())
    is_closed_[due.back().node] = false;
}

void LatticeSearch::end_scheduled_models() {
  for (auto& due = schedule_->ends; !due.empty() && due.back().frame == frame_; due.pop_back()) {
    const int32_t index = due.back().node;
    is_closed_[index] = true;
    active_[index / 64] &= ~bit(index);
    drop(index);
  }
}

inline void LatticeSearch::leave_model(int32_t index) {
  const Steps& steps = *models_[index].steps;
  const TokenSet leaving = slot(first_slots_.back());
  leaving.count = 0;
  for (const Steps::Exit exit : std::span(steps.exits, steps.exit_count))
    merge(leaving, slot(first_slots_[index] + 1 + exit.from).all(), exit.score, 0);
  pass_on(leaving, index);
}

inline void LatticeSearch::cross(int32_t index) {
  const Node& node = graph_->nodes[index];
  const TokenSet entering = slot(first_slots_[index]), leaving = slot(first_slots_.back());
  const bool ends_word = node.model == GraphPlan::kWordEnd;
  leaving.count = 0;
  if (!ends_word || entering.best() >= word_threshold_)
    merge(leaving, entering.all(), node.topology ? node.topology->skip : node.score, 0);
  if (!node.topology) entering.count = 0;
  if (leaving.count == 0) return;
  if (index == graph_->end) final_ = end_word(leaving, index);
  if (ends_word) {
    leaving.tokens[0] = {leaving.best(), 0, end_word(leaving, index), index};
    leaving.count = 1;
  }
  pass_on(leaving, index);
}

// Leaves a mark for each token, and returns the best one's.
int32_t LatticeSearch::end_word(TokenSet set, int32_t index) {
  for (int32_t i = set.count - 1; i >= 0; --i) {
    const Token& token = set.tokens[i];
    paths_.add({{token.score, token.history, index, kNone, frame_},
                static_cast<float>(token.links),
                true,
                i + 1 < set.count});
  }
  return paths_.size() - 1;
}

void LatticeSearch::pass_on(TokenSet set, int32_t index) {
  const Node& node = graph_->nodes[index];
  if (options_.models && node.model != GraphPlan::kWordEnd) {
    for (Token& token : set.all())
      token.history = paths_.add({{token.score, token.history, index, kNone, frame_}, 0, 0, 0});
  }
  const double best = set.best();
  for (const auto link : graph_->links_from(node)) {
    if (!(best + link.score > threshold_)) break;
    if (is_closed_[link.target]) continue;
    merge(slot(first_slots_[link.target]), set.all(), link.score, link.score);
    note_arrival(link);
  }
}

double LatticeSearch::best_in(int32_t index) const {
  double best = kImpossible;
  for (int64_t number = first_slots_[index]; number < first_slots_[index + 1]; ++number) {
    if (counts_[number]) best = std::max(best, tokens_[number * capacity_].score);
  }
  return best;
}

void LatticeSearch::drop(int32_t index) {
  std::fill(&counts_[first_slots_[index]], &counts_[first_slots_[index + 1]], 0);
}

int32_t LatticeSearch::word_before(int32_t history) const {
  while (history != kNone && !paths_[history].ends_word) history = paths_[history].previous;
  return history;
}

SearchResult LatticeSearch::finish() {
  SearchResult result;
  result.finished = final_ != kNone;
  result.score = result.finished ? paths_[final_].score : kImpossible;
  if (!result.finished) {  // the lattice then stops at the best token's last word
    int32_t history = kNone;
    for_each_token([&](const Token& token) {
      if (token.score > result.score) result.score = token.score, history = token.history;
    });
    history = word_before(history);
    const Mark last = mark_at(history);
    final_ = paths_.add({{last.score, history, graph_->end, kNone, last.frame}, 0, true, false});
  }
  WordLattice& lattice = result.lattice;
  const std::vector<int32_t> arcs = gather_arcs(lattice);
  std::vector<int32_t> words;
  for (const int32_t entry : lattice.entries)
    words.push_back(entry == kNone ? kNone : options_.alternatives.words[entry]);
  std::vector<double> scores = lattice.acoustic_scores;
  for (size_t arc = 0; arc < arcs.size(); ++arc)
    scores[arc] += lattice.link_scores[arc] + graph_->nodes[paths_[arcs[arc]].node].score;
  const Lattice graph(words, lattice.sources, lattice.targets);
  for (const auto& path : best_paths(graph, scores, options_.alternatives.hypotheses)) {
    auto& visits = result.paths.emplace_back();
    for (const int32_t arc : path) std::ranges::copy(visits_of(arcs[arc]), back_inserter(visits));
  }
  if (!options_.alternatives.lattice) lattice = {};
  for (size_t arc = 0; options_.models && arc < lattice.sources.size(); ++arc) {
    check_interrupt();
    lattice.visits.push_back(visits_of(arcs[arc]));
  }
  return result;
}

// Fills in the nodes and arcs that lead to the end, and returns each arc's mark.
std::vector<int32_t> LatticeSearch::gather_arcs(WordLattice& lattice) const {
  const auto for_each_rival = [&](int32_t mark, auto&& task) {
    do task(mark);
    while (paths_[mark--].follows_rival);
  };
  std::vector<bool> is_node(final_ + 1);
  std::vector<int32_t> ends{final_}, arcs;
  for (size_t next = 0; next < ends.size(); ++next) {
    for_each_rival(ends[next], [&](int32_t arc) {
      const int32_t source = word_before(paths_[arc].previous);
      if (source != kNone && !is_node[source]) is_node[source] = true, ends.push_back(source);
    });
  }
  ends.push_back(kNone);
  std::ranges::sort(ends);
  lattice.entries = {kNone}, lattice.frames = {0};
  for (const int32_t end : std::span(ends).subspan(1)) {
    const Node& node = graph_->nodes[paths_[end].node];
    for_each_rival(end, [&](int32_t arc) {
      const ArcMark& mark = paths_[arc];
      const int32_t source = word_before(mark.previous);
      const double before = mark_at(source).score;
      lattice.sources.push_back(std::ranges::lower_bound(ends, source) - ends.begin());
      lattice.targets.push_back(lattice.entries.size());
      lattice.acoustic_scores.push_back(
          node.entry == kNone ? 0 : mark.score - before - mark.links - node.score);
      lattice.link_scores.push_back(mark.links);
      arcs.push_back(arc);
    });
    lattice.entries.push_back(node.entry);
    lattice.frames.push_back(paths_[end].frame);
  }
  return arcs;
}

std::vector<Visit> LatticeSearch::visits_of(int32_t arc) const {
  const ArcMark& last = paths_[arc];
  if (last.node == graph_->end) return {};
  const int32_t source = word_before(last.previous);
  const Mark left = mark_at(source);
  if (!options_.models) {
    return {{GraphPlan::kWordEnd, graph_->nodes[last.node].entry, kNone, left.frame, last.frame,
             last.score - left.score - last.links, last.links}};
  }
  std::vector<Mark> marks;
  for (int32_t mark = arc; mark != source; mark = marks.back().previous)
    marks.push_back(paths_[mark]);
  return visits_after(left, marks);
}

}  // namespace visemic
