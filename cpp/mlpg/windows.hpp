#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "support/require.hpp"

namespace visemic::mlpg {

constexpr int kMaxTaps = 255;

// Static and dynamic windows, centred on one another and padded with zeros to one length.
class Windows {
 public:
  // Each window lists its taps, earliest frame first. An even count gains a trailing zero.
  explicit Windows(const std::vector<std::vector<double>>& windows) {
    require(!windows.empty(), "there must be at least one window");
    for (const auto& taps : windows) {
      require(!taps.empty() && taps.size() <= kMaxTaps, "a window must have from 1 to 255 taps");
      require(std::ranges::all_of(taps, [](double tap) { return std::isfinite(tap); }),
              "a window's taps must be finite");
      reaches_.push_back(static_cast<int>(taps.size() / 2));
    }
    reach_ = std::ranges::max(reaches_);
    taps_.resize(count() * length());
    for (int w = 0; w < count(); ++w) {
      std::ranges::copy(windows[w], &taps_[w * length() + reach_ - reaches_[w]]);
    }
  }

  int count() const { return static_cast<int>(reaches_.size()); }
  // How many frames the longest window, or the one given, looks to each side.
  int reach() const { return reach_; }
  int reach(int window) const { return reaches_[window]; }
  int length() const { return 2 * reach_ + 1; }
  // The weight of frame t + offset in the window centred on t.
  double tap(int window, int offset) const { return taps_[window * length() + reach_ + offset]; }
  const double* taps() const { return taps_.data(); }

  // Like reach(window), on the side given by -1 or +1, but without outer taps of zero.
  int nonzero_reach(int window, int side) const {
    int frames = reaches_[window];
    while (frames > 0 && tap(window, side * frames) == 0) --frames;
    return frames;
  }

 private:
  int reach_;
  std::vector<int> reaches_;
  std::vector<double> taps_;
};

}  // namespace visemic::mlpg
