// Bottom-up clustering, in which two groups are as far apart as their furthest members.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace visemic {

struct LinkageRules {
  double threshold;        // the nearest groups merge while they are closer than this,
  int groups;              // and while there are more than this many
  double least_occupancy;  // then each group with less absorbs its nearest
};

// `distances` is a symmetric (items, items) matrix, and is overwritten. Returns, for each item,
// the item that represents its group.
std::vector<int32_t> link_furthest(std::span<float> distances, std::span<const double> occupancies,
                                   const LinkageRules& rules);

// Sets distances[i][j] += scale * sqrt(mean over dimensions of (mi - mj)^2 / sqrt(vi vj)).
// `means` and `variances` are (dimensions, items).
void add_gaussian_distances(std::span<const float> means, std::span<const float> variances,
                            int64_t items, float scale, std::span<float> distances, int threads);

}  // namespace visemic
