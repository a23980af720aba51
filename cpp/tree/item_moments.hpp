// The statistics of the items that one tree clusters.
#pragma once

#include <span>
#include <vector>

#include "hmm/model_set.hpp"
#include "support/buffer.hpp"
#include "tree/moments.hpp"

namespace visemic {

// Each item is the same number of pdfs: the chosen streams of a state, or of all a model's states.
struct TreeItems {
  std::span<const int32_t> pdfs;        // (items, pdfs)
  std::span<const double> occupancies;  // (items, pdfs)
  std::span<const double> totals;       // (items): what the minimum occupancy is compared with
  std::span<const double> weights;      // (pdfs)
  Ragged<const int32_t> dimensions;     // for each pdf, of each of its components
  Ragged<const double> floors;          // for each pdf
};

class ItemMoments {
 public:
  ItemMoments(const ModelSet& set, const TreeItems& items);

  int width() const { return width_; }
  const double* row(int64_t item) const { return &rows_[item * width_]; }
  // Of the group a + sign * b.
  double likelihood(const double* a, const double* b, double sign) const {
    return likelihood_({components_.data(), int(components_.size()), width_, floors_.data()}, a, b,
                       sign);
  }
  double likelihood(const double* group) const { return likelihood(group, group, 0); }
  void add(double* total, const double* const* rows, uint64_t chosen, double sign) const {
    add_(total, rows, chosen, sign, width_);
  }
  void add(double* total, const double* other, double sign = 1) const {
    add(total, &other, 1, sign);
  }
  // Appends each component's occupancy, mean and unfloored variance.
  void append_gaussians(const double* group, std::vector<double>& result) const;

 private:
  void lay_out(const TreeItems& items);
  void fill_row(const ModelSet& set, const TreeItems& items, int64_t item);

  decltype(&baseline::add_moments) add_ = VISEMIC_SELECT(add_moments);
  decltype(&baseline::moment_likelihood) likelihood_ = VISEMIC_SELECT(moment_likelihood);
  std::vector<MomentComponent> components_;
  int width_ = 0;
  std::vector<double> floors_;
  std::vector<double> origin_;  // means are measured from here, so that an offset costs no digits
  std::vector<bool> has_origin_;
  Buffer<double> rows_;
};

}  // namespace visemic
