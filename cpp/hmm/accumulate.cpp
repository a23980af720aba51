#include <algorithm>
#include <numeric>

#include "hmm/accumulate.simd.hpp"
#include "hmm/statistics.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

// Scatters Gaussians among the shares, since neighbours differ in size in a regular pattern.
int share_of(int32_t gaussian, int shares) {
  return static_cast<int>(uint64_t{static_cast<uint32_t>(gaussian) * 2654435761u} * shares >> 32);
}

class RunAdder {
 public:
  RunAdder(const ModelSet& set, const FeatureMaps& maps, const Statistics& statistics)
      : set_(set), maps_(maps), statistics_(statistics), stream_starts_(set.streams()) {
    std::exclusive_scan(set.stream_widths.begin(), set.stream_widths.end(), stream_starts_.begin(),
                        0);
  }

  void add(const Run& run, Frames frames, const float* weights) {
    const Component& component = *run.component;
    WeightedFrames weighted{
        frames.values + run.first_frame * frames.width + stream_starts_[run.stream],
        frames.width,
        weights,
        run.frames,
        set_.means[set_.gaussian_means[component.gaussian]].data(),
        component.width};
    const double occupancy = std::accumulate(weights, weights + run.frames, 0.0);
    double* const moments = statistics_.moments[component.gaussian].data();
    statistics_.components[component.position] += occupancy;
    moments[0] += occupancy;
    if (const int32_t map = set_.map_of(component.gaussian); map != kNone) {
      mapped_.resize(kBlockFrames * size_t(component.width));
      map_frames_(maps_[map], weighted.values, weighted.stride, run.frames, mapped_.data());
      weighted.values = mapped_.data();
      weighted.stride = component.width;
    }
    if (statistics_.blocks.size() > 0) {
      add_blocks(weighted, statistics_.blocks[component.gaussian], moments + 1);
    } else if (set_.gaussian_variances[component.gaussian] == kNone) {
      add_blocks(weighted, {&component.width, 1}, moments + 1);
    } else {
      add_diagonal_(weighted, moments + 1);
    }
  }

 private:
  void add_blocks(WeightedFrames weighted, std::span<const int32_t> sizes, double* sums) {
    check_interrupt();
    scratch_.resize(2 * kBlockFrames * size_t(weighted.width + kScratchUnit));
    for (const int32_t size : sizes) {
      weighted.width = size;
      add_full_(weighted, sums, scratch_.data());
      weighted.values += size;
      weighted.mean += size;
      sums += size + size * size;
    }
  }

  const ModelSet& set_;
  const FeatureMaps& maps_;
  const Statistics& statistics_;
  std::vector<int> stream_starts_;
  std::vector<double> scratch_;
  std::vector<float> mapped_;
  decltype(&baseline::map_frames) map_frames_ = VISEMIC_SELECT(map_frames);
  decltype(&baseline::add_diagonal_moments) add_diagonal_ = VISEMIC_SELECT(add_diagonal_moments);
  decltype(&baseline::add_full_moments) add_full_ = VISEMIC_SELECT(add_full_moments);
};

size_t count_squares(const Statistics& statistics, const ModelSet& set, int64_t gaussian) {
  const size_t width = set.means[set.gaussian_means[gaussian]].size();
  if (statistics.blocks.size() == 0)
    return set.gaussian_variances[gaussian] == kNone ? width * width : width;
  size_t total = 0, squares = 0;
  for (const int32_t size : statistics.blocks[gaussian]) {
    require(size >= 0, "a block cannot have a negative size");
    total += size;
    squares += size_t(size) * size;
  }
  require(total == width, "the blocks do not add up to their Gaussian's width");
  return squares;
}

}  // namespace

void check_matches(const Statistics& statistics, const ModelSet& set) {
  require(
      statistics.moments.size() == std::ssize(set.gaussian_means) &&
          statistics.components.size() == set.pdf_weights.values.size() &&
          statistics.states.size() == set.state_weights.size() &&
          statistics.transitions.size() == set.transitions.values.size() &&
          (statistics.blocks.size() == 0 || statistics.blocks.size() == statistics.moments.size()),
      "the statistics are for other models");
  for (int64_t g = 0; g < statistics.moments.size(); ++g) {
    const size_t width = set.means[set.gaussian_means[g]].size();
    require(statistics.moments[g].size() == 1 + width + count_squares(statistics, set, g),
            "the statistics are for other Gaussians");
  }
}

void accumulate(const ModelSet& set, const FeatureMaps& maps, std::span<const Utterance> utterances,
                std::span<const Posteriors> posteriors, const Statistics& statistics, int threads) {
  parallel_for(threads, threads, [&](int64_t share, int) {
    RunAdder adder(set, maps, statistics);
    for (size_t u = 0; u < utterances.size(); ++u) {
      for (const Run& run : posteriors[u].runs) {
        if (share_of(run.gaussian, threads) != share) continue;
        adder.add(run, utterances[u].frames, &posteriors[u].weights[run.first_weight]);
      }
    }
  });
  for (const Posteriors& utterance : posteriors) {
    for (const auto [state, count] : utterance.states) statistics.states[state] += count;
    for (const auto [position, count] : utterance.transitions) {
      statistics.transitions[position] += count;
    }
  }
}

}  // namespace visemic
