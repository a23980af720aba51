#include "curves/curves.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace visemic::curves {
namespace {

// before s[i-1] + own s[i] + after s[i+1] = left d[gap] + right d[gap+1],
// where s is the spline's slope at each frame, and d the straight slope over each gap.
struct Equation {
  double before, own, after;
  int64_t gap;
  double left, right;
};

Equation slope_equation(std::span<const double> times, int64_t frame) {
  const int64_t last = std::ssize(times) - 1, gap = std::clamp<int64_t>(frame - 1, 0, last - 2);
  const double a = times[gap + 1] - times[gap], b = times[gap + 2] - times[gap + 1], both = a + b;
  if (frame > 0 && frame < last) return {b, 2 * both, a, gap, 3 * b, 3 * a};
  if (last == 2) return frame == 0 ? Equation{0, 1, 1, gap, 2, 0} : Equation{1, 1, 0, gap, 0, 2};
  if (frame == 0) return {0, b, both, gap, (a + 2 * both) * b / both, a * a / both};
  return {both, a, 0, gap, b * b / both, (b + 2 * both) * a / both};
}

// Solves those equations by elimination, for two frames or more.
std::vector<double> spline_slopes(std::span<const double> times, std::span<const double> values) {
  const int64_t frames = std::ssize(times), width = std::ssize(values) / frames;
  const auto straight = [&](int64_t gap, int64_t column) {
    const int64_t at = gap * width + column;
    return (values[at + width] - values[at]) / (times[gap + 1] - times[gap]);
  };
  std::vector<double> slopes(values.size()), upper(frames);
  if (frames == 2) {
    for (int64_t c = 0; c < width; ++c) slopes[c] = slopes[width + c] = straight(0, c);
    return slopes;
  }
  for (int64_t i = 0; i < frames; ++i) {
    const Equation row = slope_equation(times, i);
    const int64_t previous = std::max<int64_t>(i - 1, 0);
    const double pivot = row.own - row.before * upper[previous];
    upper[i] = row.after / pivot;
    for (int64_t c = 0; c < width; ++c) {
      const double sum = row.left * straight(row.gap, c) + row.right * straight(row.gap + 1, c);
      slopes[i * width + c] = (sum - row.before * slopes[previous * width + c]) / pivot;
    }
  }
  for (int64_t i = frames - 2; i >= 0; --i) {
    for (int64_t at = i * width; at < (i + 1) * width; ++at) {
      slopes[at] -= upper[i] * slopes[at + width];
    }
  }
  return slopes;
}

}  // namespace

void even_arc(std::span<const double> points, std::span<const int32_t> given,
              std::span<double> result, std::span<const int32_t> wanted) {
  const auto x = [&](int64_t i) { return points[2 * given[i]]; };
  const auto y = [&](int64_t i) { return points[2 * given[i] + 1]; };
  const int64_t last = std::ssize(given) - 1, steps = std::ssize(wanted) - 1;
  for (int64_t step = 0; step <= steps; ++step) {
    const double even = step == steps ? x(last) : x(0) + step * ((x(last) - x(0)) / steps);
    int64_t left = last - 1;
    double right_x = x(last);  // the least of all to the right, which straightens any fold
    for (; left > 0 && std::min(x(left), right_x) > even; --left) {
      right_x = std::min(x(left), right_x);
    }
    const double left_x = std::min(x(left), right_x);
    const double share = std::clamp((even - left_x) / std::max(right_x - left_x, 1e-12), 0.0, 1.0);
    result[2 * wanted[step]] = even;
    result[2 * wanted[step] + 1] = y(left) + share * (y(left + 1) - y(left));
  }
}

void spline(std::span<const double> times, std::span<const double> values,
            std::span<const double> wanted, std::span<double> result) {
  const int64_t width = std::ssize(values) / std::ssize(times);
  if (times.size() == 1) {
    for (int64_t at = 0; at < std::ssize(result); ++at) result[at] = values[at % width];
    return;
  }
  const std::vector<double> slopes = spline_slopes(times, values);
  for (int64_t row = 0; row < std::ssize(wanted); ++row) {
    const auto next = std::upper_bound(times.begin() + 1, times.end() - 1, wanted[row]);
    const double length = next[0] - next[-1];
    const double u = std::clamp((wanted[row] - next[-1]) / length, 0.0, 1.0), v = 1 - u;
    const double rise = u * u * (3 - 2 * u);
    const double leaving = length * u * v * v, arriving = -length * u * u * v;
    const int64_t first = (next - 1 - times.begin()) * width;
    for (int64_t c = 0; c < width; ++c) {
      const int64_t at = first + c;
      result[row * width + c] = values[at] + rise * (values[at + width] - values[at]) +
                                leaving * slopes[at] + arriving * slopes[at + width];
    }
  }
}

void run_entries(std::span<const double> totals, int64_t shapes, int64_t hold, double change_cost,
                 std::span<double> entries) {
  std::ranges::fill(entries, -change_cost);
  for (int64_t row = hold * shapes; row < std::ssize(totals); row += shapes) {
    double ended = -std::numeric_limits<double>::infinity();
    for (int64_t i = row; i < row + shapes; ++i)
      ended = std::max(ended, entries[i - hold * shapes] + totals[i]);
    for (int64_t i = row; i < row + shapes; ++i)
      entries[i] = std::max(ended - totals[i] - change_cost, entries[i - shapes]);
  }
}

}  // namespace visemic::curves
