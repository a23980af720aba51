// Best paths through a word lattice.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace visemic {

// A view of a lattice whose arcs all lead to later nodes, and are in order of their targets.
// Paths run from the first node to the last.
struct Lattice {
  Lattice(std::span<const int32_t> node_words, std::span<const int32_t> arc_sources,
          std::span<const int32_t> arc_targets);

  std::span<const int32_t> words;  // negative for a null node
  std::span<const int32_t> sources, targets;
  std::vector<int32_t> first_arcs;  // into each node, and then the number of arcs
};

// Returns the nodes so ordered that arcs lead forwards, moving few. Those on or after a loop are
// left out.
std::vector<int32_t> topological_order(int32_t nodes, std::span<const int32_t> sources,
                                       std::span<const int32_t> targets);

// Returns, for each arc, how far the best path through it is below the best of all.
std::vector<double> arc_losses(const Lattice& lattice, std::span<const double> scores);

// Returns the arcs of the best paths that have different words, the best first.
std::vector<std::vector<int32_t>> best_paths(const Lattice& lattice, std::span<const double> scores,
                                             int count);

double count_paths(const Lattice& lattice);

inline uint64_t pair_key(int32_t first, int32_t second) {
  return uint64_t{static_cast<uint32_t>(first)} << 32 | static_cast<uint32_t>(second);
}

}  // namespace visemic
