#include "tree/linkage.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <limits>
#include <numeric>

#include "support/interrupt.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

constexpr float kFar = std::numeric_limits<float>::infinity();

// A group is infinitely far from itself, and from every group that has been absorbed.
class Groups {
 public:
  Groups(std::span<float> distances, std::span<const double> occupancies)
      : distances_(distances),
        occupancies_(occupancies.begin(), occupancies.end()),
        representatives_(occupancies.size()),
        gaps_(occupancies.size()) {
    std::iota(representatives_.begin(), representatives_.end(), 0);
    live_ = nearest_ = representatives_;
    for (float& distance : distances_) distance = distance < kFar ? distance : FLT_MAX;
    for (const int group : live_) {
      row(group)[group] = kFar;
      find_nearest(group);
    }
  }

  void merge_nearest(double threshold, int groups) {
    while (std::ssize(live_) > std::max(groups, 1)) {
      const int first = first_least(gaps_);
      if (!(gaps_[first] < threshold)) return;
      absorb(first, nearest_[first]);
    }
  }

  void merge_outliers(double least_occupancy) {
    while (live_.size() > 1) {
      const int sparsest = std::ranges::min(live_, {}, [&](int g) { return occupancies_[g]; });
      if (occupancies_[sparsest] >= least_occupancy) return;
      absorb(sparsest, nearest_[sparsest]);
    }
  }

  const std::vector<int32_t>& representatives() const { return representatives_; }

 private:
  std::span<float> row(int group) const {
    return distances_.subspan(group * representatives_.size(), representatives_.size());
  }

  // Several running minima let the compiler use vectors.
  static int first_least(std::span<const float> values) {
    constexpr size_t kLanes = 16;
    std::array<float, kLanes> least;
    least.fill(kFar);
    size_t at = 0;
    for (; at + kLanes <= values.size(); at += kLanes) {
#pragma GCC unroll 1
      for (size_t k = 0; k < kLanes; ++k) least[k] = std::min(least[k], values[at + k]);
    }
    for (; at < values.size(); ++at) least[0] = std::min(least[0], values[at]);
    return std::ranges::find(values, std::ranges::min(least)) - values.begin();
  }

  void find_nearest(int group) {
    check_interrupt();
    nearest_[group] = first_least(row(group));
    gaps_[group] = row(group)[nearest_[group]];
  }

  // Distances only grow, so a group's nearest can change only if it was one of these two.
  void absorb(int group, int other) {
    std::erase(live_, other);
    std::ranges::replace(representatives_, other, group);
    occupancies_[group] += occupancies_[other];
    gaps_[other] = kFar;
    const auto joined = row(group), absorbed = row(other);
    for (size_t g = 0; g < joined.size(); ++g) joined[g] = std::max(joined[g], absorbed[g]);
    for (const int g : live_) {
      row(g)[group] = joined[g];
      row(g)[other] = kFar;
      if (g == group || nearest_[g] == group || nearest_[g] == other) find_nearest(g);
    }
  }

  std::span<float> distances_;
  std::vector<double> occupancies_;
  std::vector<int32_t> representatives_, live_, nearest_;
  std::vector<float> gaps_;  // to each group's nearest
};

}  // namespace

std::vector<int32_t> link_furthest(std::span<float> distances, std::span<const double> occupancies,
                                   const LinkageRules& rules) {
  require(distances.size() == occupancies.size() * occupancies.size(), "expected a square matrix");
  Groups groups(distances, occupancies);
  groups.merge_nearest(rules.threshold, rules.groups);
  groups.merge_outliers(rules.least_occupancy);
  return groups.representatives();
}

void add_gaussian_distances(std::span<const float> means, std::span<const float> variances,
                            int64_t items, float scale, std::span<float> distances, int threads) {
  require(items > 0 && !means.empty() && means.size() == variances.size() &&
              means.size() % items == 0 && std::ssize(distances) == items * items,
          "the arrays differ in shape");
  const int64_t dimensions = means.size() / items;
  std::vector<float> scales(variances.size());
  std::ranges::transform(variances, scales.begin(), [](float v) { return 1 / std::sqrt(v); });
  parallel_ranges(items, 256, threads, [&](int64_t begin, int64_t end) {
    std::vector<float> sums;
    for (int64_t i = begin; i < end; ++i) {
      check_interrupt();
      sums.assign(i, 0);
      for (int64_t d = 0; d < dimensions; ++d) {
        const float *mean = &means[d * items], *inverse = &scales[d * items];
        const float own_mean = mean[i], own_inverse = inverse[i];
        for (int64_t j = 0; j < i; ++j) {
          sums[j] += (own_mean - mean[j]) * (own_mean - mean[j]) * own_inverse * inverse[j];
        }
      }
      for (int64_t j = 0; j < i; ++j) {
        distances[j * items + i] = distances[i * items + j] +=
            scale * std::sqrt(sums[j] / dimensions);
      }
    }
  });
}

}  // namespace visemic
