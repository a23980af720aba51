// The M step for Gaussians. With occupancy n and sums F and S of x - mean and its square, the mean
// moves by d = F / n, and the covariance about the new mean is (S - F d' - d F' + n d d') / n.
#include <algorithm>
#include <atomic>
#include <cfloat>
#include <numeric>

#include "hmm/statistics.hpp"
#include "support/cholesky.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

// The Gaussians that use each row of a table of vectors.
class Users {
 public:
  Users(std::span<const int32_t> rows, int64_t count) : starts_(count + 2), users_(rows.size()) {
    for (const int32_t row : rows) {
      if (row != kNone) ++starts_[row + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (int32_t g = 0; g < std::ssize(rows); ++g) {
      if (rows[g] != kNone) users_[starts_[rows[g] + 1]++] = g;
    }
  }

  std::span<const int32_t> operator[](int64_t row) const {
    return std::span(users_).subspan(starts_[row], starts_[row + 1] - starts_[row]);
  }

 private:
  std::vector<int32_t> starts_, users_;
};

// Inverts a positive definite matrix in place, or returns false.
bool invert(std::vector<double>& matrix, int size) {
  std::vector<double> factor = matrix;
  if (!cholesky(factor, size)) return false;
  for (int column = 0; column < size; ++column) {
    double* const x = &matrix[column * size];
    for (int i = 0; i < size; ++i) {
      x[i] = i == column;
      for (int k = 0; k < i; ++k) x[i] -= factor[i * size + k] * x[k];
      x[i] /= factor[i * size + i];
    }
    for (int i = size - 1; i >= 0; --i) {
      for (int k = i + 1; k < size; ++k) x[i] -= factor[k * size + i] * x[k];
      x[i] /= factor[i * size + i];
    }
  }
  return true;
}

class Updater {
 public:
  Updater(const ModelSet& set, const Statistics& statistics, const GaussianUpdate& update,
          const Users& mean_users)
      : set_(set), moments_(statistics.moments), update_(update), mean_users_(mean_users) {}

  void update_mean(int64_t row) {
    if (!find_shift(row)) return;
    const auto mean = set_.means[row];
    for (size_t d = 0; d < mean.size(); ++d) mean[d] = static_cast<float>(mean[d] + shift_[d]);
  }

  // Both return false if the new covariance is unusable.
  bool update_variance(std::span<const int32_t> users, std::span<float> variance) {
    const int stream = stream_of(users);
    const int width = static_cast<int>(variance.size());
    if (stream == kNone || !average(users, width, width, covariance_)) return true;
    if (is_about_new_mean(users)) {
      const double* sums = moments_[users[0]].data();
      const double scale = 2 / sums[0];
      for (int d = 0; d < width; ++d) {
        covariance_[d] += shift_[d] * (shift_[d] - scale * sums[1 + d]);
      }
    }
    const float* floor = update_.floors[stream].data();
    int unusable = 0;
    for (int d = 0; d < width; ++d) {
      const float value = std::max(static_cast<float>(covariance_[d]), floor[d]);
      const bool is_usable =
          ((floor[d] > 0) | (value > kCollapsed * variance[d])) & (value <= FLT_MAX);
      variance[d] = is_usable ? value : variance[d];
      unusable += !is_usable;
    }
    return unusable == 0;
  }

  bool update_inverse(std::span<const int32_t> users, std::span<float> inverse) {
    const int stream = stream_of(users);
    if (stream == kNone) return true;
    const int width = static_cast<int>(set_.means[set_.gaussian_means[users[0]]].size());
    if (!average(users, width, width * width, covariance_)) return true;
    if (is_about_new_mean(users)) {
      const double* sums = moments_[users[0]].data();
      for (int i = 0; i < width; ++i) {
        for (int j = 0; j < width; ++j) {
          covariance_[i * width + j] +=
              shift_[i] * shift_[j] - (sums[1 + i] * shift_[j] + shift_[i] * sums[1 + j]) / sums[0];
        }
      }
    }
    for (int d = 0; d < width; ++d) {
      double& diagonal = covariance_[d * width + d];
      diagonal = std::max<double>(diagonal, update_.floors[stream][d]);
      if (!(diagonal * inverse[d * width + d] > kCollapsed)) return false;
    }
    if (!invert(covariance_, width) || !survives_rounding(width)) return false;
    std::ranges::copy(covariance_, inverse.begin());
    return true;
  }

 private:
  // A variance that shrinks by more than this is what rounding leaves of a constant dimension.
  static constexpr float kCollapsed = 1e-12f;

  int stream_of(std::span<const int32_t> users) const {
    for (const int32_t gaussian : users) {
      if (update_.streams[gaussian] != kNone) return update_.streams[gaussian];
    }
    return kNone;
  }

  // Pools `count` of the users' moments, `skip` places after the occupancy. False without data.
  bool average(std::span<const int32_t> users, int skip, int count, std::vector<double>& result) {
    double occupancy = 0;
    for (const int32_t gaussian : users) occupancy += moments_[gaussian][0];
    if (!(occupancy > 0)) return false;
    const double scale = 1 / occupancy;
    result.assign(count, 0);
    for (const int32_t gaussian : users) {
      const double* sums = moments_[gaussian].data() + 1 + skip;
      for (int i = 0; i < count; ++i) result[i] += sums[i] * scale;
    }
    return true;
  }

  bool find_shift(int64_t mean) {
    return stream_of(mean_users_[mean]) != kNone &&
           average(mean_users_[mean], 0, static_cast<int>(set_.means[mean].size()), shift_);
  }

  // As in HTK, a shared covariance is taken about the old means. Sets shift_ if true.
  bool is_about_new_mean(std::span<const int32_t> users) {
    return update_.means && users.size() == 1 && find_shift(set_.gaussian_means[users[0]]);
  }

  // Makes the inverse symmetric, and checks that it stays positive definite at the seven digits
  // of a text file.
  bool survives_rounding(int width) {
    for (int i = 0; i < width; ++i) {
      for (int j = 0; j < i; ++j) covariance_[i * width + j] = covariance_[j * width + i];
    }
    std::vector<double> weakened = covariance_;
    for (int d = 0; d < width; ++d) weakened[d * width + d] *= 1 - 1e-6;
    return cholesky(weakened, width) &&
           std::ranges::all_of(covariance_, [](double x) { return std::abs(x) <= FLT_MAX; });
  }

  const ModelSet& set_;
  Ragged<double> moments_;
  const GaussianUpdate& update_;
  const Users& mean_users_;
  std::vector<double> shift_, covariance_;
};

void check_update(const ModelSet& set, const GaussianUpdate& update) {
  require(update.streams.size() == set.gaussian_means.size(), "each Gaussian needs a stream");
  for (size_t g = 0; g < update.streams.size(); ++g) {
    const int32_t stream = update.streams[g];
    require(stream == kNone ||
                (stream >= 0 && stream < update.floors.size() &&
                 update.floors[stream].size() >= set.means[set.gaussian_means[g]].size()),
            "each stream needs a floor as wide as its Gaussians");
  }
}

}  // namespace

int64_t update_gaussians(const ModelSet& set, const Statistics& statistics,
                         const GaussianUpdate& update, int threads) {
  check_update(set, update);
  const Users mean_users(set.gaussian_means, set.means.size());
  const auto for_each_row = [&](int64_t rows, int64_t grain, auto&& change) {
    parallel_ranges(rows, grain, threads, [&](int64_t begin, int64_t end) {
      Updater updater(set, statistics, update, mean_users);
      for (int64_t row = begin; row < end; ++row) change(updater, row);
    });
  };
  std::atomic<int64_t> unusable = 0;
  if (update.variances) {
    const Users variance_users(set.gaussian_variances, set.variances.size());
    for_each_row(set.variances.size(), 2048, [&](Updater& updater, int64_t row) {
      if (!updater.update_variance(variance_users[row], set.variances[row])) ++unusable;
    });
    const Users inverse_users(set.gaussian_inverses, set.inverses.size());
    for_each_row(set.inverses.size(), 16, [&](Updater& updater, int64_t row) {
      if (!updater.update_inverse(inverse_users[row], set.inverses[row])) ++unusable;
    });
  }
  if (update.means) {
    for_each_row(set.means.size(), 2048,
                 [](Updater& updater, int64_t row) { updater.update_mean(row); });
  }
  return unusable;
}

}  // namespace visemic
