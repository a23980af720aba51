#include "mlpg/search_terms.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace visemic::mlpg {

SearchTerms::SearchTerms(const SearchProblem& problem, bool is_backward)
    : gap_(problem.gap),
      allowed_(problem.allowed),
      is_backward_(is_backward),
      states_(static_cast<int>(allowed_.size())),
      reach_(std::max(1, gap_.windows.reach())),
      lanes_((gap_.dimensions + kLaneMultiple - 1) / kLaneMultiple * kLaneMultiple),
      size_((2 * reach_ + 1) * (2 * reach_ + 2) * lanes_),
      arcs_into_(states_ + 1),
      arcs_from_(states_ + 1),
      centres_(gap_.dimensions),
      scales_(gap_.dimensions),
      constants_((2 * reach_ + 1) * states_),
      quadratics_(constants_.size() * size_) {
  for (int from = 0; from <= states_; ++from) {
    for (int to = 0; to <= states_; ++to) {
      const double cost =
          problem.transition_costs[(from + 1) % (states_ + 1) * (states_ + 2) + to + 1];
      if (std::isinf(cost) || (from == states_ && to == states_)) continue;
      arcs_from_[from].push_back({to, cost});
      arcs_into_[to].push_back({from, cost});
    }
  }
  if (is_backward) std::swap(arcs_from_, arcs_into_);

  // The unknowns are (c - centre) / scale: small, so that little is lost when squares cancel.
  for (int s = 0; s < states_; ++s) {
    for (int d = 0; d < gap_.dimensions; ++d) {
      centres_[d] += gap_.gaussians.value(gap_.gaussians.first, s, d) / states_;
      scales_[d] =
          std::max(scales_[d], std::sqrt(gap_.gaussians.value(gap_.gaussians.second, s, d)));
    }
  }
  std::fill_n(quadratics_.data(), constants_.size() * size_, 0.0);
  for (int64_t t = 0; t < frames(); ++t) {
    if (t > 0 && slot(t) == slot(t - 1)) continue;
    for (int w = 0; w < gap_.windows.count(); ++w) {
      if (t < gap_.extent(w).first || t >= gap_.extent(w).end) continue;
      for (int s = 0; s < states_; ++s) add_window(t, s, w);
    }
  }
}

int64_t SearchTerms::slot(int64_t t) const {
  return t < reach_ ? t : reach_ + std::max<int64_t>(0, t - (frames() - 1 - reach_));
}

SearchTerms::Term SearchTerms::term(int64_t step, int state) const {
  const int64_t index = slot(frame(step)) * states_ + state;
  return {&quadratics_[index * size_], constants_[index]};
}

void SearchTerms::add_window(int64_t t, int state, int window) {
  const Windows& windows = gap_.windows;
  const int64_t index = slot(t) * states_ + state, length = 2 * reach_ + 1;
  for (int d = 0; d < gap_.dimensions; ++d) {
    const double variance =
        gap_.gaussians.value(gap_.gaussians.second, state, window * gap_.dimensions + d);
    double target = gap_.gaussians.value(gap_.gaussians.first, state,
                                         window * gap_.dimensions + d);  // becomes m + b
    double taps[2 * kMaxSearchReach + 1] = {};
    for (int i = -windows.reach(window); i <= windows.reach(window); ++i) {
      const int64_t u = t + i;
      const bool is_free = u >= 0 && u < frames();
      target -= windows.tap(window, i) * (is_free ? centres_[d] : gap_.neighbour(u, d));
      taps[reach_ + (is_backward_ ? -i : i)] = is_free * windows.tap(window, i) * scales_[d];
    }
    const double precision = 1 / variance;
    constants_[index] +=
        (target * target * precision + std::log(2 * std::numbers::pi * variance)) / 2;
    double* const rows = &quadratics_[index * size_ + d];
    for (int i = 0; i < length; ++i) {
      if (taps[i] == 0) continue;
      rows[(length * length + i) * lanes_] += taps[i] * target * precision;
      for (int j = i; j < length; ++j)
        rows[(i * length + j) * lanes_] += taps[i] * taps[j] * precision;
    }
  }
}

}  // namespace visemic::mlpg
