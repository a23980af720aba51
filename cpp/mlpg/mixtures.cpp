#include "mlpg/mixtures.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

namespace visemic::mlpg {
namespace {

// Turns every `stride`th score into a posterior, and returns the logarithm of their total.
double normalise(std::span<double> scores, int stride) {
  double best = scores[0], total = 0;
  for (size_t i = 0; i < scores.size(); i += stride) best = std::max(best, scores[i]);
  for (size_t i = 0; i < scores.size(); i += stride)
    total += scores[i] = std::exp(scores[i] - best);
  for (size_t i = 0; i < scores.size(); i += stride) scores[i] *= 1 / total;
  return best + std::log(total);
}

}  // namespace

double expect(const FrameMixtures& mixtures, Expectation frames, int64_t first, int64_t end) {
  const int64_t components = mixtures.components, width = mixtures.width, groups = mixtures.groups;
  std::vector<double> scores(components * groups), row(width);
  double total = 0;
  for (int64_t t = first; t < end; ++t) {
    const double* x = frames.features + t * width;
    const double* means = mixtures.means + t * components * width;
    const double* precisions = mixtures.precisions + t * components * width;
    std::copy_n(mixtures.constants + t * components * groups, scores.size(), scores.begin());
    for (int64_t c = 0; c < components; ++c) {
      const double *mean = means + c * width, *precision = precisions + c * width;
      for (int v = 0; v < width; ++v) row[v] = precision[v] * (x[v] - mean[v]) * (x[v] - mean[v]);
      for (int g = 0; g < groups; ++g) {
        double distance = 0;
        for (int v = g; v < width; v += groups) distance += row[v];
        scores[c * groups + g] -= distance / 2;
      }
    }
    for (int g = 0; g < groups; ++g) total += normalise(std::span(scores).subspan(g), groups);
    double *weighted = frames.weighted + t * width, *sums = frames.precisions + t * width;
    std::fill_n(weighted, width, 0.0);
    std::fill_n(sums, width, 0.0);
    for (int64_t c = 0; c < components; ++c) {
      for (int v = 0, g = 0; v < width; ++v, g = g + 1 < groups ? g + 1 : 0) {
        const double share = scores[c * groups + g] * precisions[c * width + v];
        sums[v] += share;
        weighted[v] += share * means[c * width + v];
      }
    }
  }
  return total;
}

}  // namespace visemic::mlpg
