// HInit's clustering. The cluster with the largest average distance from its centre is split, and
// Euclidean k-means then settles the centres, until there are enough.
#pragma once

#include <cstdint>
#include <vector>

#include "hmm/scoring.hpp"

namespace visemic {

// Returns each frame's cluster, from 0 to count - 1. With too few distinct frames, some
// clusters end up small or empty.
std::vector<int32_t> k_means(Frames frames, int count, int threads);

}  // namespace visemic
