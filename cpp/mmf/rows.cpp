#include "mmf/rows.hpp"

#include <cmath>

#include "support/cholesky.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace visemic::mmf {
namespace {

// Calls visit(index in `chosen`, that row, its place in `out`).
template <class Visit>
void for_each_row(Ragged<const float> source, std::span<const int32_t> chosen, std::span<float> out,
                  int threads, Visit visit) {
  struct Start {
    int64_t index, value;
  };
  std::vector<Start> tasks{{0, 0}};
  int64_t total = 0;
  for (int64_t i = 0; i < std::ssize(chosen); ++i) {
    require(chosen[i] >= 0 && chosen[i] < source.size(), "there is no such row");
    if (total - tasks.back().value >= kValuesPerTask) tasks.push_back({i, total});
    total += std::ssize(source[chosen[i]]);
  }
  require(total == std::ssize(out), "the rows must fill their room");
  tasks.push_back({std::ssize(chosen), total});
  parallel_for(std::ssize(tasks) - 1, threads, [&](int64_t task, int) {
    float* place = out.data() + tasks[task].value;
    for (int64_t i = tasks[task].index; i < tasks[task + 1].index; ++i) {
      const auto row = source[chosen[i]];
      visit(i, row, place);
      place += row.size();
    }
  });
}

// With matrix = L L^T, the inverse's diagonal holds the sums of squares of the columns of L^-1.
void inverse_diagonal(std::span<const float> matrix, std::span<float> out) {
  const size_t size = out.size();
  std::vector<double> factor(matrix.begin(), matrix.end()), row(size), sums(size);
  require(cholesky(factor, static_cast<int>(size)), "a covariance is not positive definite");
  for (size_t i = 0; i < size; ++i) {  // row i of L^-1 replaces row i of L
    double* const own = &factor[i * size];
    std::ranges::fill(row, 0);
    row[i] = 1;
    for (size_t k = 0; k < i; ++k) {
      const double scale = own[k];
      for (size_t j = 0; j <= k; ++j) row[j] -= scale * factor[k * size + j];
    }
    const double pivot = own[i];
    for (size_t j = 0; j <= i; ++j) own[j] = row[j] / pivot, sums[j] += own[j] * own[j];
  }
  std::ranges::copy(sums, out.begin());
}

}  // namespace

void copy_rows(Ragged<const float> source, std::span<const int32_t> chosen, std::span<float> out,
               int threads) {
  for_each_row(source, chosen, out, threads,
               [](int64_t, auto row, float* place) { std::ranges::copy(row, place); });
}

void add_rows(Ragged<const float> source, std::span<const int32_t> chosen,
              std::span<const float> scales, std::span<float> out, int threads) {
  require(scales.size() == chosen.size(), "each row needs a scale");
  for_each_row(source, chosen, out, threads, [&](int64_t i, auto row, float* place) {
    const float scale = scales[i];
    for (const float value : row) *place++ += value * scale;
  });
}

void halve_components(Components mixture, int64_t wanted) {
  const auto [gaussians, weights, penalties, steps, halved] = mixture;
  const size_t size = weights.size();
  std::ranges::fill(steps, 0);
  std::ranges::fill(halved, false);
  int64_t live = std::ranges::count_if(penalties, [](double each) { return !std::isinf(each); });
  for (size_t slot = 0; slot < size && live < wanted; ++slot) {
    if (!std::isinf(penalties[slot])) continue;
    size_t old = 0;
    for (size_t i = 1; i < size; ++i) {
      if (weights[i] - penalties[i] > weights[old] - penalties[old]) old = i;
    }
    gaussians[slot] = gaussians[old];
    steps[slot] = steps[old] - 1;
    steps[old] += 1;
    weights[slot] = weights[old] /= 2;
    penalties[slot] = penalties[old] += 1;
    halved[slot] = halved[old] = true;
    ++live;
  }
}

void inverse_diagonals(Ragged<const float> matrices, std::span<const int32_t> chosen, int size,
                       std::span<float> out, int threads) {
  require(size > 0 && out.size() == chosen.size() * size, "the rows must fill their room");
  parallel_for(std::ssize(chosen), threads, [&](int64_t i, int) {
    require(chosen[i] >= 0 && chosen[i] < matrices.size() &&
                std::ssize(matrices[chosen[i]]) == int64_t{size} * size,
            "there is no such row of that size");
    inverse_diagonal(matrices[chosen[i]], out.subspan(i * size, size));
  });
}

}  // namespace visemic::mmf
