#include "mlpg/timing.hpp"

#include <algorithm>

namespace visemic::mlpg {

bool likeliest_path(const ModelSet& set, int32_t model, bool may_skip, std::vector<int32_t>& path) {
  const int exit = static_cast<int>(set.model_states[model].size()) + 1;
  const auto matrix = set.transitions[set.model_transitions[model]];
  std::vector<bool> visited(exit + 1);
  for (int state = 0;;) {
    const auto row = matrix.subspan(state * (exit + 1));
    int next = 0;
    for (int to = 1; to <= (state == 0 && !may_skip ? exit - 1 : exit); ++to) {
      if (!visited[to] && row[to] > (next ? row[next] : 0)) next = to;
    }
    if (next == 0 || next == exit) return next == exit;
    path.push_back(next - 1);
    visited[state = next] = true;
  }
}

// Each state's cost is convex, so handing out frames one by one where they cost least is exact.
void share_frames(std::span<const double> means, std::span<const double> variances, int64_t frames,
                  std::span<int32_t> durations) {
  using Offer = std::pair<double, int64_t>;
  const auto offer = [&](int64_t i) {
    return Offer{(means[i] - durations[i] - 0.5) / variances[i], -i};  // the earliest wins a tie
  };
  std::ranges::fill(durations, 1);
  std::vector<Offer> offers;
  for (int64_t i = 0; i < std::ssize(durations); ++i) offers.push_back(offer(i));
  std::ranges::make_heap(offers);
  for (int64_t left = frames - std::ssize(durations); left > 0 && !offers.empty(); --left) {
    std::ranges::pop_heap(offers);
    const int64_t best = -offers.back().second;
    ++durations[best];
    offers.back() = offer(best);
    std::ranges::push_heap(offers);
  }
}

}  // namespace visemic::mlpg
