#include "hmm/scoring.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/cholesky.hpp"
#include "support/interrupt.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

int width_of(const ModelSet& set, int64_t gaussian) {
  return static_cast<int>(set.means[set.gaussian_means[gaussian]].size());
}

int64_t term_count(const ModelSet& set, int64_t gaussian) {
  const int64_t width = width_of(set, gaussian);
  return width + (set.gaussian_variances[gaussian] == kNone ? width * (width + 1) / 2 : width);
}

void write_diagonal_terms(std::span<const float> mean, std::span<const float> variance,
                          float* terms) {
  for (size_t d = 0; d < mean.size(); ++d) {
    terms[d] = std::sqrt(0.5f / variance[d]);
    terms[mean.size() + d] = mean[d] * terms[d];
  }
}

void write_full_terms(std::span<const float> mean, std::span<const float> inverse, float* terms) {
  const int width = static_cast<int>(mean.size());
  std::vector<double> factor(inverse.begin(), inverse.end());
  cholesky(factor, width);
  terms = std::ranges::copy(mean, terms).out;
  for (int row = 0; row < width; ++row) {
    for (int d = row; d < width; ++d) {
      *terms++ = static_cast<float>(factor[d * width + row] * std::sqrt(0.5));
    }
  }
}

Component prepare(const ModelSet& set, int32_t gaussian, float* terms) {
  const int32_t map = set.map_of(gaussian);
  const float log_jacobian = map == kNone ? 0 : set.feature_maps[map][0];
  const float constant = static_cast<float>(log_jacobian - 0.5 * gconst(set, gaussian));
  const auto mean = set.means[set.gaussian_means[gaussian]];
  const bool is_full = set.gaussian_variances[gaussian] == kNone;
  if (is_full) {
    write_full_terms(mean, set.inverses[set.gaussian_inverses[gaussian]], terms);
  } else {
    write_diagonal_terms(mean, set.variances[set.gaussian_variances[gaussian]], terms);
  }
  return {terms, constant, 0, width_of(set, gaussian), gaussian, kNone, is_full};
}

void anneal(Component& gaussian, std::span<float> terms, float temperature) {
  gaussian.constant *= temperature;
  for (float& term : terms.subspan(gaussian.is_full ? gaussian.width : 0))
    term *= std::sqrt(temperature);
}

}  // namespace

Mixtures::Mixtures(const ModelSet& set, int threads, float undefined, float temperature)
    : set_(set), maps_(set), undefined_(undefined), starts_{0}, stream_starts_(set.streams() + 1) {
  std::partial_sum(set.stream_widths.begin(), set.stream_widths.end(), stream_starts_.begin() + 1);

  const int64_t count = std::ssize(set.gaussian_means);
  std::vector<int64_t> term_starts(count + 1);
  for (int64_t g = 0; g < count; ++g) term_starts[g + 1] = term_starts[g] + term_count(set, g);
  terms_.reserve(term_starts.back());
  Buffer<Component> gaussians(count);
  parallel_ranges(count, 4096, threads, [&](int64_t begin, int64_t end) {
    for (int64_t g = begin; g < end; ++g) {
      gaussians[g] = prepare(set, static_cast<int32_t>(g), terms_.data() + term_starts[g]);
      if (temperature != 1)
        anneal(gaussians[g], {&terms_[term_starts[g]], terms_.data() + term_starts[g + 1]},
               temperature);
    }
  });

  components_.reserve(set.pdf_weights.values.size());
  for (int64_t pdf = 0; pdf < set.pdf_gaussians.size(); ++pdf) {
    for (int64_t i = set.pdf_gaussians.starts[pdf]; i < set.pdf_gaussians.starts[pdf + 1]; ++i) {
      const int32_t gaussian = set.pdf_gaussians.values[i];
      if (gaussian == kNone || !(set.pdf_weights.values[i] > kMinMixtureWeight)) continue;
      Component& component = components_.emplace_back(gaussians[gaussian]);
      component.log_weight = temperature * std::log(set.pdf_weights.values[i]);
      component.constant += component.log_weight;
      component.position = static_cast<int32_t>(i);
    }
    starts_.push_back(std::ssize(components_));
  }
}

Scorer::Scorer(const Mixtures& mixtures)
    : mixtures_(mixtures),
      set_(mixtures.set()),
      block_(mixtures.stream_start(set_.streams()) * kBlockFrames),
      defined_(set_.streams() * kBlockFrames),
      scratch_(std::ranges::max(set_.stream_widths) * kBlockFrames),
      places_(set_.pdf_gaussians.size(), kNone) {}

void Scorer::load(Frames frames, int64_t first) {
  require(frames.width <= mixtures_.stream_start(set_.streams()),
          "the frames are wider than the models");
  require(first >= 0 && first < frames.count, "no such frame");
  check_interrupt();
  width_ = frames.width;
  const int count = static_cast<int>(std::min<int64_t>(kBlockFrames, frames.count - first));
  wanted_ = {0, count};
  if (count < kBlockFrames) std::fill_n(block_.data(), width_ * kBlockFrames, 0.0f);
  transpose_(frames.values + first * width_, width_, count, width_, block_.data(), kBlockFrames);
  for (int s = 0; s < set_.streams() && mixtures_.stream_start(s + 1) <= width_; ++s) {
    if (set_.multi_space[s]) count_defined(s);
  }
  for (const int32_t pdf : scored_) places_[pdf] = kNone;
  scored_.clear();
  mapped_starts_.assign(mixtures_.maps().size() * set_.streams(), kNone);
  mapped_size_ = 0;
}

const float* Scorer::stream_rows(int stream, int32_t map) {
  const float* const rows = &block_[mixtures_.stream_start(stream) * kBlockFrames];
  if (map == kNone) return rows;
  int64_t& start = mapped_starts_[int64_t{map} * set_.streams() + stream];
  if (start == kNone) {
    start = static_cast<int64_t>(mapped_size_);
    mapped_size_ += mixtures_.maps()[map].width * kBlockFrames;
    mapped_.resize(std::max(mapped_.size(), mapped_size_));
    map_block_(mixtures_.maps()[map], rows, mapped_.data() + start);
  }
  return mapped_.data() + start;
}

void Scorer::count_defined(int stream) {
  float* const defined = &defined_[stream * kBlockFrames];
  std::fill_n(defined, kBlockFrames, 0.0f);
  for (int d = 0; d < set_.stream_widths[stream]; ++d) {
    const float* row = &block_[(mixtures_.stream_start(stream) + d) * kBlockFrames];
    for (int frame = 0; frame < kBlockFrames; ++frame) {
      if (row[frame] != mixtures_.undefined()) defined[frame] = static_cast<float>(d + 1);
    }
  }
}

void Scorer::score_into(int32_t pdf, int stream, Range frames, float* rows) {
  require(mixtures_.stream_start(stream + 1) <= width_, "the frames lack a stream that is in use");
  const auto components = mixtures_[pdf];
  const float* const defined =
      set_.multi_space[stream] ? &defined_[stream * kBlockFrames] : nullptr;
  const int count = static_cast<int>(components.size());
  const int together = set_.gaussian_maps.empty() ? count : 1;
  for (int c = 0; c < count; c += together) {
    const float* const values = stream_rows(stream, set_.map_of(components[c].gaussian));
    score_components_(&components[c], together, {values, defined, scratch_.data()}, frames,
                      rows + c * kBlockFrames);
  }
}

float* Scorer::score_components(int32_t pdf, int stream, Range frames) {
  component_rows_.reserve(mixtures_[pdf].size() * kBlockFrames);
  score_into(pdf, stream, frames, component_rows_.data());
  return component_rows_.data();
}

const float* Scorer::score_pdf(int32_t pdf, int stream) {
  if (places_[pdf] != kNone) return &pdf_rows_[places_[pdf] * size_t{kBlockFrames}];
  places_[pdf] = static_cast<int32_t>(scored_.size());
  scored_.push_back(pdf);
  pdf_rows_.resize(std::max(pdf_rows_.size(), scored_.size() * kBlockFrames));
  float* const total = &pdf_rows_[places_[pdf] * size_t{kBlockFrames}];
  const int count = static_cast<int>(mixtures_[pdf].size());
  if (count == 0) std::fill_n(total, kBlockFrames, kLogZero);
  if (count == 1) score_into(pdf, stream, wanted_, total);
  if (count > 1) log_sum_rows_(score_components(pdf, stream, wanted_), count, wanted_, total);
  return total;
}

void Scorer::score_state(int32_t state, float* scores) {
  float sum[kBlockFrames] = {};
  for (int stream = 0; stream < set_.streams(); ++stream) {
    const float weight = set_.stream_weight(state, stream);
    if (weight == 0) continue;
    const float* row = score_pdf(set_.pdf(state, stream), stream);
    for (int frame = 0; frame < kBlockFrames; ++frame) sum[frame] += weight * row[frame];
  }
  std::copy_n(sum, kBlockFrames, scores);
}

}  // namespace visemic
