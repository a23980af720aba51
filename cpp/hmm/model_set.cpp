#include "hmm/model_set.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "support/cholesky.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

bool all_within(std::span<const int32_t> indices, int64_t lowest, int64_t count) {
  return std::ranges::all_of(indices, [&](int32_t i) { return i >= lowest && i < count; });
}

void check_gaussians(const ModelSet& set) {
  require(set.gaussian_variances.size() == set.gaussian_means.size() &&
              set.gaussian_inverses.size() == set.gaussian_means.size() &&
              all_within(set.gaussian_means, 0, set.means.size()) &&
              all_within(set.gaussian_variances, kNone, set.variances.size()) &&
              all_within(set.gaussian_inverses, kNone, set.inverses.size()),
          "a Gaussian refers to a vector that does not exist");
  require((set.gaussian_maps.empty() || set.gaussian_maps.size() == set.gaussian_means.size()) &&
              all_within(set.gaussian_maps, kNone, set.feature_maps.size()),
          "a Gaussian refers to a feature map that does not exist");
  for (size_t g = 0; g < set.gaussian_means.size(); ++g) {
    const size_t width = set.means[set.gaussian_means[g]].size();
    const int32_t variance = set.gaussian_variances[g], inverse = set.gaussian_inverses[g];
    require((variance == kNone) != (inverse == kNone), "a Gaussian needs exactly one covariance");
    require(variance == kNone ? set.inverses[inverse].size() == width * width
                              : set.variances[variance].size() == width,
            "a Gaussian's mean and covariance differ in size");
    require(set.map_of(g) == kNone ||
                set.feature_maps[set.map_of(g)].size() == 1 + width + width * width,
            "a Gaussian and its feature map differ in size");
  }
}

void check_state(const ModelSet& set, int64_t state) {
  const int32_t weights = set.state_weights[state];
  require(weights == kNone || std::ssize(set.stream_weights[weights]) == set.streams(),
          "a state needs one weight for each stream");
  for (int stream = 0; stream < set.streams(); ++stream) {
    for (const int32_t gaussian : set.pdf_gaussians[set.pdf(state, stream)]) {
      if (gaussian == kNone) continue;
      const auto width = std::ssize(set.means[set.gaussian_means[gaussian]]);
      require(set.multi_space[stream] ? width <= set.stream_widths[stream]
                                      : width == set.stream_widths[stream],
              "a Gaussian does not have its stream's width");
    }
  }
}

// Multiplies in runs, which needs far fewer logarithms than one for each value.
double sum_of_logs(std::span<const float> values) {
  constexpr size_t kRun = 7;  // seven floats cannot leave the range of a double
  double fraction = 1;
  int64_t exponent = 0;
  const auto in_range = [&](double value) {
    int power = 0;
    if (value < 1e-100 || value > 1e100) value = std::frexp(value, &power);
    exponent += power;
    return value;
  };
  for (size_t begin = 0; begin < values.size(); begin += kRun) {
    double product = 1;
    float lowest = 1;
    for (const float value : values.subspan(begin, std::min(kRun, values.size() - begin))) {
      product *= value;
      lowest = std::min(lowest, value);
    }
    if (!(lowest > 0)) return NAN;
    fraction = in_range(fraction * in_range(product));
  }
  return std::log(fraction) + static_cast<double>(exponent) * std::numbers::ln2;
}

double log_determinant(std::span<const float> matrix, int size) {
  std::vector<double> factor(matrix.begin(), matrix.end());
  if (!cholesky(factor, size)) return NAN;
  double total = 0;
  for (int i = 0; i < size; ++i) total += 2 * std::log(factor[i * size + i]);
  return total;
}

}  // namespace

void check_consistent(const ModelSet& set) {
  check_gaussians(set);
  require(set.streams() > 0 && set.multi_space.size() == set.stream_widths.size() &&
              std::ranges::min(set.stream_widths) > 0,
          "each stream needs a width and a multi-space flag");
  require(std::ranges::equal(set.pdf_gaussians.starts, set.pdf_weights.starts) &&
              all_within(set.pdf_gaussians.values, kNone, std::ssize(set.gaussian_means)),
          "each mixture component needs a Gaussian and a weight");
  require(set.state_pdfs.size() == set.state_weights.size() * set.streams() &&
              all_within(set.state_pdfs, 0, set.pdf_gaussians.size()) &&
              all_within(set.state_weights, kNone, set.stream_weights.size()),
          "each state needs a pdf for each stream");
  require(set.model_states.size() == std::ssize(set.model_transitions) &&
              all_within(set.model_states.values, 0, std::ssize(set.state_weights)) &&
              all_within(set.model_transitions, 0, set.transitions.size()),
          "each model needs states and transitions");
  for (int64_t model = 0; model < set.model_states.size(); ++model) {
    const size_t size = set.model_states[model].size() + 2;
    require(size > 2 && set.transitions[set.model_transitions[model]].size() == size * size,
            "a transition matrix does not have its model's size");
    for (const int32_t state : set.model_states[model]) check_state(set, state);
  }
}

double gconst(const ModelSet& set, int64_t gaussian) {
  const int width = static_cast<int>(set.means[set.gaussian_means[gaussian]].size());
  const int32_t variance = set.gaussian_variances[gaussian];
  const double log_det =
      variance == kNone ? -log_determinant(set.inverses[set.gaussian_inverses[gaussian]], width)
                        : sum_of_logs(set.variances[variance]);
  if (!std::isfinite(log_det)) throw std::domain_error("a covariance is not positive definite");
  return width * std::log(2 * std::numbers::pi) + log_det;
}

}  // namespace visemic
