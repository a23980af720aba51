#include "mlpg/printing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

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

Text print_rows(std::span<const float> values, std::span<const int> lines) {
  const int64_t round = std::reduce(lines.begin(), lines.end(), int64_t{0});
  require(!lines.empty() && std::ranges::min(lines) > 0 && values.size() % round == 0,
          "the values must fill whole lines");
  constexpr int kLongest = sizeof " -1.234567e+00" - 1;
  Buffer<uint8_t> text(values.size() * kLongest + values.size() / round * lines.size() +
                       mmf::kPrintedRoom);
  char* const start = reinterpret_cast<char*>(text.data());
  char* out = start;
  for (const float *value = values.data(), *end = value + values.size(); value < end;) {
    for (const int length : lines) {
      for (int i = 0; i < length; ++i, ++value) {
        require(std::isfinite(*value), "a value is too large to print");
        out = mmf::print_spaced(out, *value);
      }
      *out++ = '\n';
    }
  }
  return {std::move(text), out - start};
}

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
