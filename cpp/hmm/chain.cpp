#include "hmm/chain.hpp"

#include <cmath>
#include <numeric>

#include "hmm/scoring.simd.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

// Longer than any utterance.
constexpr int64_t kUncrossable = int64_t{1} << 31;

// One model's transitions; state 0 is the entry and state `exit` the exit.
struct Matrix {
  Matrix(const ModelSet& set, int32_t model)
      : values(set.transitions.values),
        first(set.transitions.starts[set.model_transitions[model]]),
        exit(static_cast<int>(set.model_states[model].size()) + 1) {}

  int64_t position(int from, int to) const { return first + from * (exit + 1) + to; }
  bool allows(int from, int to) const { return values[position(from, to)] > 0; }

  std::span<const float> values;
  int64_t first;
  int exit;
};

}  // namespace

int64_t shortest_crossing(std::span<const float> matrix, int size) {
  std::vector<int> frames(size, -1), queue{0};
  frames[0] = 0;
  for (size_t next = 0; next < queue.size(); ++next) {
    const int from = queue[next];
    const auto row = matrix.subspan(from * size, size);
    if (row.back() > 0) return frames[from];
    for (int to = 1; to < size - 1; ++to) {
      if (frames[to] >= 0 || !(row[to] > 0)) continue;
      frames[to] = frames[from] + 1;
      queue.push_back(to);
    }
  }
  return kUncrossable;
}

Chain::Chain(const ModelSet& set, std::span<const int32_t> models) {
  require(!models.empty(), "a transcription needs a model");
  for (const int32_t model : models) {
    require(model >= 0 && model < set.model_states.size(), "no such model");
    states_.insert(states_.end(), set.model_states[model].begin(), set.model_states[model].end());
    first_nodes_.push_back(nodes());
    shortest_.push_back(shortest_crossing(set.transitions[set.model_transitions[model]],
                                          Matrix(set, model).exit + 1));
  }
  add_arcs_onward(set, models, kNone, 0, {});
  for (int q = 0; q < std::ssize(models); ++q) {
    add_arcs_within(set, models[q], first_nodes_[q]);
    const Matrix matrix(set, models[q]);
    for (int from = 1; from < matrix.exit; ++from) {
      if (!matrix.allows(from, matrix.exit)) continue;
      add_arcs_onward(set, models, first_nodes_[q] + from - 1, q + 1,
                      {matrix.position(from, matrix.exit)});
    }
  }
  if (offsets_.empty()) offsets_.push_back(0);
  log_arcs_.assign(table_size(), kLogZero);
  for (const Arc& arc : arcs_) log_arcs_[place_of(arc)] = arc.log_probability;
}

void Chain::add_arcs_within(const ModelSet& set, int32_t model, int first_node) {
  const Matrix matrix(set, model);
  for (int from = 1; from < matrix.exit; ++from) {
    for (int to = 1; to < matrix.exit; ++to) {
      const int64_t route[] = {matrix.position(from, to)};
      if (matrix.allows(from, to)) add_arc(set, first_node + from - 1, first_node + to - 1, route);
    }
  }
}

// Continues `route`, which has reached the entry of `next_model`, to every node it can enter.
void Chain::add_arcs_onward(const ModelSet& set, std::span<const int32_t> models, int from,
                            int next_model, std::vector<int64_t> route) {
  for (int q = next_model; q < std::ssize(models); ++q) {
    const Matrix matrix(set, models[q]);
    route.emplace_back();
    for (int to = 1; to < matrix.exit; ++to) {
      route.back() = matrix.position(0, to);
      if (matrix.allows(0, to)) add_arc(set, from, first_nodes_[q] + to - 1, route);
    }
    if (!matrix.allows(0, matrix.exit)) return;
    route.back() = matrix.position(0, matrix.exit);
  }
  if (from != kNone) add_arc(set, from, kNone, route);
}

void Chain::add_arc(const ModelSet& set, int from, int to, std::span<const int64_t> route) {
  double log_probability = 0;
  for (const int64_t position : route) {
    log_probability += std::log(static_cast<double>(set.transitions.values[position]));
  }
  const int first = static_cast<int>(routes_.size());
  routes_.insert(routes_.end(), route.begin(), route.end());
  arcs_.push_back({from, to, log_probability, {first, static_cast<int>(routes_.size())}});
  if (from != kNone && to != kNone && std::ranges::find(offsets_, to - from) == offsets_.end()) {
    offsets_.push_back(to - from);
    reach_ = std::max(reach_, std::abs(to - from));
  }
}

int64_t Chain::place_of(const Arc& arc) const {
  if (arc.from == kNone) return start_row() + arc.to;
  if (arc.to == kNone) return finish_row() + arc.from;
  return (std::ranges::find(offsets_, arc.to - arc.from) - offsets_.begin()) * stride() + arc.from;
}

int64_t Chain::shortest_path() const {
  return std::max<int64_t>(1, std::reduce(shortest_.begin(), shortest_.end()));
}

std::vector<Count> Chain::transition_counts(std::span<const double> arc_counts) const {
  std::vector<Count> counts;
  counts.reserve(routes_.size());
  for (const Arc& arc : arcs_) {
    const double count = arc_counts[place_of(arc)];
    for (int i = arc.route.begin; i < arc.route.end; ++i) counts.push_back({routes_[i], count});
  }
  return counts;
}

}  // namespace visemic
