#include "hmm/k_means.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "hmm/k_means.simd.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

constexpr int kMostPasses = 11;
// The passes end when the summed distance falls by less than this share.
constexpr double kSettled = 1e-3;
// A split moves each coordinate by this share of its size, or at least by kLeastStep.
constexpr double kStep = 0.01, kLeastStep = 1e-4;
// A cluster with fewer frames gives up its centre for half of the most populous one's.
constexpr int kFewestFrames = 3, kMostRefills = 10;
// Less work than this, in values compared, is not worth a thread.
constexpr int64_t kTermsForThread = 1 << 21;

class Clustering {
 public:
  Clustering(Frames frames, int threads)
      : frames_(frames),
        width_(frames.width),
        threads_(threads),
        blocks_((frames.count + kBlockFrames - 1) / kBlockFrames),
        columns_(blocks_ * kBlockFrames * width_),
        clusters_(frames.count),
        nearest_(blocks_ * kBlockFrames),
        distances_(nearest_.size()),
        sums_(width_),
        centres_(width_),
        sizes_{frames.count},
        distortions_{1} {
    const auto transpose = VISEMIC_SELECT(transpose);
    std::fill_n(&columns_[(blocks_ - 1) * kBlockFrames * width_], kBlockFrames * width_, 0.0f);
    for (int64_t first = 0; first < frames.count; first += kBlockFrames) {
      const int count = static_cast<int>(std::min<int64_t>(kBlockFrames, frames.count - first));
      transpose(frames.values + first * width_, width_, count, frames.width,
                &columns_[first * width_], kBlockFrames);
    }
    for (int64_t frame = 0; frame < frames.count; ++frame) add(frame, 0, 1);
    move_centres();
  }

  int count() const { return static_cast<int>(sizes_.size()); }
  const std::vector<int32_t>& clusters() const { return clusters_; }

  void split_widest() {
    centres_.resize(centres_.size() + width_);
    sums_.resize(centres_.size());
    sizes_.push_back(0);
    split(std::ranges::max_element(distortions_) - distortions_.begin(), count() - 1);
  }

  void settle() {
    double previous = INFINITY;
    for (int pass = 0; pass < kMostPasses; ++pass) {
      const double total = assign_and_refill();
      move_centres();
      if (total > (1 - kSettled) * previous) break;
      previous = total;
    }
  }

 private:
  void split(int64_t cluster, int64_t other) {
    for (int64_t d = 0; d < width_; ++d) {
      double& centre = centres_[cluster * width_ + d];
      const double step = std::max(kStep * std::abs(centre), kLeastStep);
      centres_[other * width_ + d] = centre - step;
      centre += step;
    }
  }

  // Where refilling does not help HTK stops with an error; this goes on without it.
  double assign_and_refill() {
    for (int refills = 0;; ++refills) {
      find_nearest();
      const double total = reassign();
      const auto small = std::ranges::find_if(sizes_, [](int64_t n) { return n < kFewestFrames; });
      if (small == sizes_.end()) return total;
      can_refill_ &= refills < kMostRefills && frames_.count >= kFewestFrames * count();
      if (!can_refill_) return total;
      split(std::ranges::max_element(sizes_) - sizes_.begin(), small - sizes_.begin());
    }
  }

  void find_nearest() {
    const int64_t grain = 1 + kTermsForThread / (kBlockFrames * width_ * count());
    parallel_ranges(blocks_, grain, threads_, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin * kBlockFrames; first < end * kBlockFrames;
           first += kBlockFrames) {
        nearest_centres_(&columns_[first * width_], frames_.width, centres_.data(), count(),
                         &nearest_[first], &distances_[first]);
      }
    });
  }

  // Only the frames that change cluster touch the sums. Returns the summed distance.
  double reassign() {
    distortions_.assign(count(), 0);
    for (int64_t frame = 0; frame < frames_.count; ++frame) {
      const int32_t to = nearest_[frame], from = std::exchange(clusters_[frame], to);
      distortions_[to] += distances_[frame];
      if (to == from) continue;
      add(frame, from, -1);
      add(frame, to, 1);
      --sizes_[from], ++sizes_[to];
    }
    const double total = std::reduce(distortions_.begin(), distortions_.end());
    for (int k = 0; k < count(); ++k) distortions_[k] /= std::max<double>(sizes_[k], 1);
    return total;
  }

  void add(int64_t frame, int32_t cluster, double sign) {
    const float* const values = frames_.values + frame * width_;
    double* const sum = &sums_[cluster * width_];
    for (int64_t d = 0; d < width_; ++d) sum[d] += sign * values[d];
  }

  void move_centres() {
    for (size_t i = 0; i < centres_.size(); ++i) {
      if (const int64_t size = sizes_[i / width_]) centres_[i] = sums_[i] / size;
    }
  }

  const Frames frames_;
  const int64_t width_;
  const int threads_;
  const int64_t blocks_;
  Buffer<float> columns_;  // for each block of frames, a row for each dimension
  std::vector<int32_t> clusters_, nearest_;
  std::vector<double> distances_, sums_, centres_;
  std::vector<int64_t> sizes_;
  std::vector<double> distortions_;  // each cluster's average distance
  bool can_refill_ = true;
  decltype(&baseline::nearest_centres) nearest_centres_ = VISEMIC_SELECT(nearest_centres);
};

}  // namespace

std::vector<int32_t> k_means(Frames frames, int count, int threads) {
  require(count > 0 && count <= frames.count, "each cluster needs a frame");
  require(threads > 0, "threads must be positive");
  if (count == 1 || frames.width == 0) return std::vector<int32_t>(frames.count);
  Clustering clustering(frames, threads);
  while (clustering.count() < count) {
    clustering.split_widest();
    clustering.settle();
  }
  return clustering.clusters();
}

}  // namespace visemic
