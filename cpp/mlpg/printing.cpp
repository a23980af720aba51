#include "mlpg/printing.hpp"

#include <cmath>

#include "mmf/decimal.hpp"
#include "support/require.hpp"

namespace visemic::mlpg {
namespace {

void print_stay(int64_t frames, float mean, std::string& text) {
  require(std::isfinite(mean), "a mean duration must be finite");
  char number[mmf::kPrintedRoom];
  text.append(": duration=").append(std::to_string(frames)).append(" (frame), mean=");
  text.append(number + 1, mmf::print_spaced(number, mean)).push_back('\n');
}

}  // namespace

void print_durations(const std::string& name, std::span<const int32_t> positions,
                     std::span<const int32_t> durations, std::span<const float> means,
                     std::string& text) {
  int64_t frames = 0;
  float mean = 0;
  for (size_t i = 0; i < positions.size(); ++i) {
    text.append(name).append(".state[").append(std::to_string(positions[i] + 2)).push_back(']');
    print_stay(durations[i], means[i], text);
    frames += durations[i];
    mean += means[i];
  }
  print_stay(frames, mean, text.append(name));
}

}  // namespace visemic::mlpg
