#include "mlpg/frame_terms.hpp"

#include <algorithm>

namespace visemic::mlpg {
namespace {

bool has_full_covariance(const ModelSet& set, int stream) {
  for (int64_t state = 0; set.inverses.size() && state < std::ssize(set.state_weights); ++state) {
    for (const int32_t gaussian : set.pdf_gaussians[set.pdf(state, stream)]) {
      if (gaussian != kNone && set.gaussian_inverses[gaussian] != kNone) return true;
    }
  }
  return false;
}

}  // namespace

Output::Output(const ModelSet& set, int first, int end, Windows taps)
    : windows(std::move(taps)), first_stream(first), end_stream(end) {
  require(0 <= first && first < end && end <= set.streams(), "an output's streams must exist");
  for (int stream = 0, column = 0; stream <= end; ++stream) {
    if (stream >= first) columns.push_back(column);
    if (stream < end) column += set.stream_widths[stream];
  }
  width = columns.back() - columns.front();
  dimensions = width / windows.count();
  require(width % windows.count() == 0, "an output's width must be a multiple of its windows");
  for (int stream = first; stream < end; ++stream) is_full |= has_full_covariance(set, stream);
}

Problem FrameTerms::problem(Extent stretch) const {
  const double* first = row(stretch.first);
  const int64_t stride = output_.stride();
  return {output_.windows,
          {first, first + output_.width, stride, stride, false, true, output_.is_full},
          stretch.end - stretch.first,
          output_.dimensions,
          {.is_undefined = stretch.first > defined_.front().first},
          {.is_undefined = stretch.end < defined_.back().end}};
}

void FrameTerms::start(int64_t frames, std::vector<Extent> defined) {
  const int windows = output_.windows.count();
  frames_ = frames;
  defined_ = std::move(defined);
  terms_.reserve(frames * output_.stride());
  trajectory_.reserve(frames * output_.dimensions);
  std::fill_n(trajectory(), frames * output_.dimensions, 0.0);
  counts_.assign(frames * windows, false);
  for (const Extent stretch : defined_) {
    for (int w = 0; w < windows; ++w) {
      const Extent extent = problem(stretch).extent(w);
      for (int64_t t = extent.first; t < extent.end; ++t) {
        counts_[(stretch.first + t) * windows + w] = true;
      }
    }
  }
  if (output_.is_full) clear();
}

void FrameTerms::clear() { std::fill_n(terms_.data(), frames_ * output_.stride(), 0.0); }

void FrameTerms::clear(int stream, Extent frames) {
  const int first = output_.column(stream) - output_.columns[0];
  for (int64_t t = frames.first; t < frames.end && !output_.is_full; ++t) {
    std::fill_n(&terms_[t * output_.stride() + first], set_.stream_widths[stream], 0.0);
    std::fill_n(&terms_[t * output_.stride() + output_.width + first], set_.stream_widths[stream],
                0.0);
  }
}

void FrameTerms::add(int stream, int32_t gaussian, Extent frames, const float* weights) {
  const int width = set_.stream_widths[stream];
  if (gaussian == kNone || std::ssize(set_.means[set_.gaussian_means[gaussian]]) != width) {
    if (weights == nullptr) clear(stream, frames);
    return;
  }
  if (output_.is_full) return add_full(stream, gaussian, frames, weights);
  const WeightedDiagonal diagonal{set_.means[set_.gaussian_means[gaussian]].data(),
                                  set_.variances[set_.gaussian_variances[gaussian]].data(), width,
                                  weights, frames.end - frames.first};
  const int first = output_.column(stream) - output_.columns[0];
  add_diagonal_(diagonal, {&terms_[frames.first * output_.stride() + first], output_.stride()},
                output_.width);
}

void FrameTerms::add_full(int stream, int32_t gaussian, Extent frames, const float* weights) {
  const int width = set_.stream_widths[stream], first = output_.column(stream) - output_.columns[0];
  const auto mean = set_.means[set_.gaussian_means[gaussian]];
  std::vector<double> precision(width * width), weighted(width);
  if (const int32_t inverse = set_.gaussian_inverses[gaussian]; inverse != kNone) {
    std::ranges::copy(set_.inverses[inverse], precision.begin());
  } else {
    const auto variance = set_.variances[set_.gaussian_variances[gaussian]];
    for (int i = 0; i < width; ++i) precision[i * width + i] = 1.0 / variance[i];
  }
  const int windows = output_.windows.count();
  for (int64_t t = frames.first; t < frames.end; ++t) {
    const uint8_t* counted = &counts_[t * windows];
    if (t == frames.first || !std::equal(counted, counted + windows, counted - windows)) {
      std::ranges::fill(weighted, 0.0);
      for (int j = 0; j < width; ++j) {
        if (!counted[(first + j) / output_.dimensions]) continue;
        for (int i = 0; i < width; ++i) weighted[i] += precision[j * width + i] * mean[j];
      }
    }
    const double weight = weights ? weights[t - frames.first] : 1;
    double* const terms = &terms_[t * output_.stride() + first];
    for (int i = 0; i < width && weight > 0; ++i) {
      double* const to = terms + (1 + first + i) * output_.width;
      terms[i] += weight * weighted[i];
      for (int j = 0; j < width; ++j) to[j] += weight * precision[i * width + j];
    }
  }
}

void FrameTerms::drop_windows(int64_t frame) {
  const int width = output_.width, rows = static_cast<int>(output_.stride() / width);
  double* const terms = &terms_[frame * output_.stride()];
  for (int i = 0; i < width; ++i) {
    if (counts(frame, i / output_.dimensions)) continue;
    for (int r = 0; r < rows; ++r) terms[r * width + i] = 0;
    if (output_.is_full) std::fill_n(terms + (1 + i) * width, width, 0.0);
  }
}

void FrameTerms::solve(int threads) {
  for (const Extent stretch : defined_) {
    const int64_t edge = std::min<int64_t>(output_.windows.reach(), stretch.end - stretch.first);
    for (int64_t t = 0; t < edge; ++t) {
      drop_windows(stretch.first + t);
      drop_windows(stretch.end - 1 - t);
    }
    solver_.solve(problem(stretch), trajectory() + stretch.first * output_.dimensions, threads);
  }
}

void FrameTerms::write_features(Columns<float> vectors, float undefined) const {
  const Windows& windows = output_.windows;
  const int dimensions = output_.dimensions;
  for (int w = 0; w < windows.count(); ++w) {
    const double* taps = windows.taps() + w * windows.length() + windows.reach() - windows.reach(w);
    VISEMIC_SELECT(apply_window)
    (taps, windows.reach(w), trajectory(), frames_, dimensions,
     {vectors.values + output_.columns[0] + w * dimensions, vectors.stride});
  }
  for (int stream = output_.first_stream; stream < output_.end_stream; ++stream) {
    if (!set_.multi_space[stream]) continue;
    const int first = output_.column(stream), end = output_.column(stream + 1);
    const int first_window = (first - output_.columns[0]) / dimensions;
    const int last_window = (end - 1 - output_.columns[0]) / dimensions;
    for (int64_t t = 0; t < frames_; ++t) {
      bool is_defined = true;
      for (int w = first_window; w <= last_window; ++w) is_defined &= counts(t, w);
      float* const vector = vectors.values + t * vectors.stride;
      if (!is_defined) std::fill(vector + first, vector + end, undefined);
    }
  }
}

std::vector<float> FrameTerms::rounded_trajectory(float undefined) const {
  const int dimensions = output_.dimensions;
  std::vector<float> values(frames_ * dimensions, undefined);
  for (const Extent stretch : defined_) {
    std::copy(trajectory() + stretch.first * dimensions, trajectory() + stretch.end * dimensions,
              values.begin() + stretch.first * dimensions);
  }
  return values;
}

std::vector<float> FrameTerms::rounded_terms(float undefined) const {
  const int width = output_.width;
  const int64_t size = width + (output_.is_full ? width * (width + 1) / 2 : width);
  std::vector<float> values(frames_ * size, undefined);
  for (const Extent stretch : defined_) {
    for (int64_t t = stretch.first; t < stretch.end; ++t) {
      float* to = std::copy_n(row(t), 2 * width, &values[t * size]);
      for (int i = 1; i < width && output_.is_full; ++i) {
        to = std::copy_n(row(t) + (1 + i) * width + i, width - i, to);
      }
    }
  }
  return values;
}

}  // namespace visemic::mlpg
