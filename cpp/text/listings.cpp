#include "text/listings.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/require.hpp"
#include "text/print_number.hpp"

namespace visemic {
namespace {

char* print_index(int64_t index, char* out) { return std::to_chars(out, out + 20, index).ptr; }

static_assert(kRoomForValue >= kFixedRoom);

void print_duration(int64_t frames, float mean, Printer& out) {
  require(std::isfinite(mean), "a mean duration must be finite");
  char number[kScientificRoom];
  out.text(": duration=");
  out.integer(frames);
  out.text(" (frame), mean=");
  out.text({number + 1, print_scientific(number, mean)});
  out.byte('\n');
}

}  // namespace

char* print_rows(std::span<const float> values, std::span<const int> lines, bool is_indented,
                 char* out) {
  for (auto value = values.begin(); value < values.end();) {
    for (const int length : lines) {
      char* const start = out;
      for (int i = 0; i < length; ++i) out = print_scientific(out, *value++);
      if (!is_indented) *std::copy(start + 1, out, start) = ' ';
      *out++ = '\n';
    }
  }
  return out;
}

char* print_table(std::span<const float> values, int64_t first, std::span<const TableLine> lines,
                  char* out) {
  constexpr int kLabelWidth = 6;
  for (auto value = values.begin(); value < values.end(); ++first) {
    for (const auto& [suffix, count] : lines) {
      char* const margin = std::fill_n(out, kLabelWidth, ' ');
      if (!suffix.empty()) out = std::ranges::copy(suffix, print_index(first, out)).out;
      out = std::max(out, margin);
      for (int item = 0; item < count; ++item) out = print_thousandths(out, *value++);
      *out++ = '\n';
    }
  }
  return out;
}

char* print_samples(std::span<const float> values, size_t items, std::optional<int64_t> first,
                    char* out) {
  for (size_t start = 0; start < values.size(); start += items) {
    if (first) {
      const int64_t index = *first + start;
      for (int64_t least = 10'000; least > 1 && index < least; least /= 10) *out++ = ' ';
      out = std::copy_n(": ", 2, print_index(index, out));
    }
    for (const float value : values.subspan(start, std::min(items, values.size() - start))) {
      out = print_whole(out, value);
    }
    *out++ = '\n';
  }
  return out;
}

void print_frames(std::span<const double> times, std::span<const double> values, Printer& out) {
  for (size_t frame = 0; frame < times.size(); ++frame) {
    const size_t width = values.size() / times.size();
    out.number(times[frame], std::chars_format::fixed, 5);
    for (const double value : values.subspan(frame * width, width)) {
      out.byte(',');
      out.number(value, std::chars_format::general, 6);
    }
    out.byte('\n');
  }
}

void print_durations(const std::string& name, std::span<const int32_t> positions,
                     std::span<const int32_t> durations, std::span<const float> means,
                     Printer& out) {
  int64_t frames = 0;
  float mean = 0;
  for (size_t i = 0; i < positions.size(); ++i) {
    out.text(name);
    out.text(".state[");
    out.integer(positions[i] + 2);
    out.byte(']');
    print_duration(durations[i], means[i], out);
    frames += durations[i];
    mean += means[i];
  }
  out.text(name);
  print_duration(frames, mean, out);
}

}  // namespace visemic
