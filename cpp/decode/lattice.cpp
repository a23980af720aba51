#include "decode/lattice.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "support/interrupt.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

template <class T>
using SmallestFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

// Returns what each arc loses beside the best way into its target: for the best, exactly 0.
std::vector<double> detours(const Lattice& lattice, std::span<const double> scores) {
  require(scores.size() == lattice.sources.size(), "each arc needs a score");
  std::vector<double> best(lattice.words.size(), -INFINITY), losses(scores.size());
  best[0] = 0;
  for (size_t arc = 0; arc < scores.size(); ++arc) {
    losses[arc] = best[lattice.sources[arc]] + scores[arc];
    require(std::isfinite(losses[arc]), "a score is not finite");
    best[lattice.targets[arc]] = std::max(best[lattice.targets[arc]], losses[arc]);
  }
  for (size_t arc = 0; arc < scores.size(); ++arc)
    losses[arc] = best[lattice.targets[arc]] - losses[arc];
  return losses;
}

// The end of a path, from `node` on.
struct Tail {
  double loss;
  int32_t node;  // of equal tails the longest is taken first, so that ties do not multiply
  int32_t arc, rest, words;
  auto operator<=>(const Tail&) const = default;
};

}  // namespace

Lattice::Lattice(std::span<const int32_t> node_words, std::span<const int32_t> arc_sources,
                 std::span<const int32_t> arc_targets)
    : words(node_words), sources(arc_sources), targets(arc_targets), first_arcs(words.size() + 1) {
  require(!words.empty() && sources.size() == targets.size() && std::ranges::is_sorted(targets),
          "the arcs are not in order");
  for (size_t arc = 0; arc < sources.size(); ++arc) {
    require(0 <= sources[arc] && sources[arc] < targets[arc] && targets[arc] < std::ssize(words),
            "an arc does not lead to a later node");
    ++first_arcs[targets[arc] + 1];
  }
  std::partial_sum(first_arcs.begin(), first_arcs.end(), first_arcs.begin());
}

std::vector<int32_t> topological_order(int32_t nodes, std::span<const int32_t> sources,
                                       std::span<const int32_t> targets) {
  require(nodes >= 0 && sources.size() == targets.size(), "each arc needs two nodes");
  std::vector<int32_t> waiting(nodes), last_arc(nodes, -1), earlier_arc(sources.size()), order;
  for (int32_t arc = 0; arc < std::ssize(sources); ++arc) {
    ++waiting.at(targets[arc]);
    earlier_arc[arc] = std::exchange(last_arc.at(sources[arc]), arc);
  }
  SmallestFirst<int32_t> ready;
  for (int32_t node = 0; node < nodes; ++node) {
    if (waiting[node] == 0) ready.push(node);
  }
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (int32_t arc = last_arc[order.back()]; arc >= 0; arc = earlier_arc[arc]) {
      if (--waiting[targets[arc]] == 0) ready.push(targets[arc]);
    }
  }
  return order;
}

std::vector<double> arc_losses(const Lattice& lattice, std::span<const double> scores) {
  std::vector<double> losses = detours(lattice, scores), after(lattice.words.size(), INFINITY);
  after.back() = 0;
  for (auto arc = std::ssize(losses) - 1; arc >= 0; --arc) {
    losses[arc] += after[lattice.targets[arc]];
    after[lattice.sources[arc]] = std::min(after[lattice.sources[arc]], losses[arc]);
  }
  return losses;
}

// A* from the end. A tail is dropped if a better one from the same node has the same words.
std::vector<std::vector<int32_t>> best_paths(const Lattice& lattice, std::span<const double> scores,
                                             int count) {
  const std::vector<double> losses = detours(lattice, scores);
  std::vector<std::vector<int32_t>> paths;
  std::vector<Tail> taken;
  std::unordered_map<uint64_t, int32_t> sequences;
  std::unordered_set<uint64_t> seen;
  SmallestFirst<Tail> queue;
  queue.push({0, static_cast<int32_t>(lattice.words.size()) - 1, -1, -1, -1});
  while (!queue.empty() && std::ssize(paths) < count) {
    check_interrupt();
    Tail tail = queue.top();
    queue.pop();
    if (const int32_t word = lattice.words[tail.node]; word >= 0)
      tail.words = sequences.emplace(pair_key(tail.words, word), sequences.size()).first->second;
    if (!seen.insert(pair_key(tail.node, tail.words)).second) continue;
    const auto rest = static_cast<int32_t>(taken.size());
    taken.push_back(tail);
    for (auto arc = lattice.first_arcs[tail.node]; arc < lattice.first_arcs[tail.node + 1]; ++arc)
      queue.push({tail.loss + losses[arc], lattice.sources[arc], arc, rest, tail.words});
    if (tail.node > 0) continue;
    for (paths.emplace_back(); tail.arc >= 0; tail = taken[tail.rest])
      paths.back().push_back(tail.arc);
  }
  return paths;
}

double count_paths(const Lattice& lattice) {
  std::vector<double> counts(lattice.words.size());
  counts[0] = 1;
  for (size_t arc = 0; arc < lattice.sources.size(); ++arc)
    counts[lattice.targets[arc]] += counts[lattice.sources[arc]];
  return counts.back();
}

}  // namespace visemic
