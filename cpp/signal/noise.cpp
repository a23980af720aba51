#include "signal/noise.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace visemic {
namespace {

constexpr double kPowerMemory = 0.7, kRisingMemory = 0.995, kFallingMemory = 0.5;
constexpr double kPeakDecay = 0.85, kMaskedShare = 0.2, kLargestGain = 20;
constexpr int kNeighbours = 4;

double mixed(double old, double fresh, double memory) {
  return memory * old + (1 - memory) * fresh;
}

double lower_envelope(double envelope, double value) {
  return mixed(envelope, value, value >= envelope ? kRisingMemory : kFallingMemory);
}

class Channel {
 public:
  explicit Channel(double first) : power_(first), noise_(first / kLargestGain), floor_(noise_) {}

  double next_gain(double value) {
    power_ = mixed(power_, value, kPowerMemory);
    noise_ = lower_envelope(noise_, power_);
    const double speech = std::max(power_ - noise_, 1.0);
    floor_ = lower_envelope(floor_, speech);
    peak_ *= kPeakDecay;
    const double audible = speech < kPeakDecay * peak_ ? kMaskedShare * peak_ : speech;
    peak_ = std::max(peak_, speech);
    return std::clamp(std::max(audible, floor_) / power_, 1 / kLargestGain, kLargestGain);
  }

 private:
  double power_, noise_, floor_, peak_ = 0;
};

}  // namespace

void suppress_noise(std::span<double> powers, int channels) {
  if (powers.empty()) return;
  std::vector<Channel> states(powers.begin(), powers.begin() + channels);
  std::vector<double> gains(channels);
  for (size_t start = 0; start < powers.size(); start += channels) {
    for (int i = 0; i < channels; ++i) gains[i] = states[i].next_gain(powers[start + i]);
    for (int i = 0; i < channels; ++i) {
      const int low = std::max(i - kNeighbours, 0), high = std::min(i + kNeighbours + 1, channels);
      powers[start + i] *= std::reduce(gains.begin() + low, gains.begin() + high) / (high - low);
    }
  }
}

}  // namespace visemic
