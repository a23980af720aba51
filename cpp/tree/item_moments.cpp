#include "tree/item_moments.hpp"

#include <algorithm>

#include "support/require.hpp"

namespace visemic {
namespace {

constexpr double kLeastVariance = 1e-40;

int padded(int64_t size) { return (size + kMomentPadding - 1) / kMomentPadding * kMomentPadding; }

}  // namespace

ItemMoments::ItemMoments(const ModelSet& set, const TreeItems& items) {
  const int64_t count = std::ssize(items.totals), pdfs = std::ssize(items.weights);
  require(count > 0 && std::ssize(items.pdfs) == count * pdfs &&
              items.occupancies.size() == items.pdfs.size() && items.dimensions.size() == pdfs &&
              items.floors.size() == pdfs,
          "the items' arrays differ in shape");
  lay_out(items);
  rows_.reserve(count * width_);
  for (int64_t item = 0; item < count; ++item) fill_row(set, items, item);
}

void ItemMoments::lay_out(const TreeItems& items) {
  const int pdfs = items.weights.size();
  width_ = padded(1 + pdfs + items.dimensions.values.size());
  for (int pdf = 0; pdf < pdfs; ++pdf) {
    for (const int size : items.dimensions[pdf]) {
      require(size >= 0 && size <= std::ssize(items.floors[pdf]), "a floor is too short");
      const int place = 1 + pdfs + components_.size();
      components_.push_back({place, 1 + pdf, width_, size, padded(size), items.weights[pdf]});
      // Padding has no variance, so a floor of 1 leaves the determinant alone.
      floors_.resize(width_ + 2 * padded(size), 1.0);
      for (int d = 0; d < size; ++d) {
        floors_[width_ + d] = std::max(items.floors[pdf][d], kLeastVariance);
      }
      width_ = floors_.size();
    }
  }
  origin_.resize(width_);
  has_origin_.resize(components_.size());
}

void ItemMoments::fill_row(const ModelSet& set, const TreeItems& items, int64_t item) {
  double* row = &rows_[item * width_];
  const int64_t pdfs = std::ssize(items.weights);
  std::fill_n(row, width_, 0.0);
  row[0] = items.totals[item];
  for (int64_t k = 0; k < pdfs; ++k) {
    const int32_t pdf = items.pdfs[item * pdfs + k];
    require(pdf >= 0 && pdf < set.pdf_gaussians.size(), "no such pdf");
    const auto gaussians = set.pdf_gaussians[pdf];
    require(gaussians.size() == items.dimensions[k].size(), "the pdfs differ in size");
    for (size_t m = 0; m < gaussians.size(); ++m) {
      if (gaussians[m] < 0) continue;
      const int64_t index = items.dimensions.starts[k] + m;
      const MomentComponent& component = components_[index];
      require(set.gaussian_variances[gaussians[m]] >= 0, "a Gaussian is not diagonal");
      const auto mean = set.means[set.gaussian_means[gaussians[m]]];
      const auto variance = set.variances[set.gaussian_variances[gaussians[m]]];
      require(std::ssize(mean) == component.dimensions, "the Gaussians differ in size");
      double* origin = origin_.data() + component.sums;
      if (!has_origin_[index]) std::ranges::copy(mean, origin);
      has_origin_[index] = true;
      const double occupancy = items.occupancies[item * pdfs + k] * set.pdf_weights[pdf][m];
      row[component.occupancy] = occupancy;
      row[component.pdf_occupancy] += occupancy;
      double* sums = row + component.sums;
      for (int d = 0; d < component.dimensions; ++d) {
        const double offset = mean[d] - origin[d];
        sums[d] = occupancy * offset;
        sums[component.padded + d] = occupancy * (variance[d] + offset * offset);
      }
    }
  }
}

void ItemMoments::append_gaussians(const double* group, std::vector<double>& result) const {
  for (const MomentComponent& component : components_) {
    const double occupancy = group[component.occupancy];
    const double scale = occupancy > 0 ? 1 / occupancy : 0;
    const int begin = component.sums, end = begin + component.dimensions;
    result.push_back(occupancy);
    for (int at = begin; at < end; ++at) result.push_back(origin_[at] + group[at] * scale);
    for (int at = begin; at < end; ++at) {
      const double mean = group[at] * scale;
      result.push_back(group[at + component.padded] * scale - mean * mean);
    }
  }
}

}  // namespace visemic
