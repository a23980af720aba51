#include "mlpg/frame_terms.hpp"

#include <algorithm>
#include <numeric>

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

bool fills_stream(const ModelSet& set, int32_t gaussian, int stream) {
  return gaussian != kNone &&
         std::ssize(set.means[set.gaussian_means[gaussian]]) == set.stream_widths[stream];
}

}  // namespace

FullSpace::FullSpace(const ModelSet& set, int32_t state, int stream) {
  const auto gaussians = set.pdf_gaussians[set.pdf(state, stream)];
  const auto weights = set.pdf_weights[set.pdf(state, stream)];
  float most = 0;
  for (size_t c = 0; c < weights.size(); ++c) {
    if (!fills_stream(set, gaussians[c], stream)) continue;
    weight += weights[c];
    if (weights[c] < most) continue;
    most = weights[c];
    heaviest = gaussians[c];
  }
}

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
  const int64_t stride = output_.stride();
  return {output_.windows,
          {.first = {terms_.data(), stride},
           .second = {terms_.data() + output_.width, stride},
           .rows = &rows_[stretch.first],
           .is_natural = true,
           .is_full = output_.is_full},
          stretch.end - stretch.first,
          output_.dimensions,
          {.is_undefined = stretch.first > defined_.front().first},
          {.is_undefined = stretch.end < defined_.back().end}};
}

void FrameTerms::start(int64_t frames, std::vector<Extent> defined) {
  const int windows = output_.windows.count();
  frames_ = frames;
  defined_ = std::move(defined);
  const int64_t edge_frames = 2 * output_.windows.reach() * std::ssize(defined_);
  terms_.reserve(std::min(frames, std::ssize(row_of_state_) + edge_frames) * output_.stride());
  trajectory_.reserve(frames * output_.dimensions);
  rows_.resize(frames);
  row_count_ = 0;
  for (const int32_t state : states_used_) row_of_state_[state] = kNone;
  states_used_.clear();
  counts_.assign(frames * windows, false);
  int64_t solved = 0;
  for (const Extent stretch : defined_) {
    std::fill(trajectory(solved), trajectory(stretch.first), 0.0);
    solved = stretch.end;
    for (int w = 0; w < windows; ++w) {
      const Extent extent = problem(stretch).extent(w);
      for (int64_t t = extent.first; t < extent.end; ++t) {
        counts_[(stretch.first + t) * windows + w] = true;
      }
    }
  }
  std::fill(trajectory(solved), trajectory(frames), 0.0);
}

void FrameTerms::take_heaviest(int32_t state, Extent frames) {
  const auto stretch = std::ranges::upper_bound(defined_, frames.first, {}, &Extent::end);
  if (stretch == defined_.end() || stretch->first > frames.first) return;
  const int windows = output_.windows.count();
  for (int64_t t = frames.first; t < frames.end; ++t) {
    int counted = 0;
    for (int w = 0; w < windows; ++w) counted += counts(t, w);
    if (counted == windows && row_of_state_[state] != kNone) {
      rows_[t] = row_of_state_[state];
      continue;
    }
    new_row(state, t);
    if (counted < windows) continue;
    row_of_state_[state] = rows_[t];
    states_used_.push_back(state);
  }
}

void FrameTerms::new_row(int32_t state, int64_t frame) {
  constexpr float kWhole = 1;
  rows_[frame] = row_count_++;
  std::fill_n(row(frame), output_.stride(), 0.0);
  for (int stream = output_.first_stream; stream < output_.end_stream; ++stream) {
    add(stream, FullSpace(set_, state, stream).heaviest, {frame, frame + 1}, &kWhole);
  }
}

void FrameTerms::clear() {
  terms_.reserve(frames_ * output_.stride());
  std::iota(rows_.begin(), rows_.end(), 0);
  std::fill_n(terms_.data(), frames_ * output_.stride(), 0.0);
}

void FrameTerms::add(int stream, int32_t gaussian, Extent frames, const float* weights) {
  const int width = set_.stream_widths[stream];
  if (!fills_stream(set_, gaussian, stream)) return;
  if (output_.is_full) return add_full(stream, gaussian, frames, weights);
  const WeightedDiagonal diagonal{set_.means[set_.gaussian_means[gaussian]].data(),
                                  set_.variances[set_.gaussian_variances[gaussian]].data(), width,
                                  weights, frames.end - frames.first};
  const int first = output_.column(stream) - output_.columns[0];
  add_diagonal_(diagonal, {row(frames.first) + first, output_.stride()}, output_.width);
}

void FrameTerms::add_full(int stream, int32_t gaussian, Extent frames, const float* weights) {
  const int width = set_.stream_widths[stream], first = output_.column(stream) - output_.columns[0];
  const int windows = output_.windows.count();
  // A matrix as wide as the output is one run of values.
  const int64_t size = int64_t{width} * width, run = width == output_.width ? size : width;
  const uint8_t* counted = nullptr;
  for (int64_t t = frames.first; t < frames.end; ++t) {
    const double weight = weights[t - frames.first];
    if (!(weight > 0)) continue;
    if (!counted) copy_precision(gaussian, width);
    if (!counted || !std::equal(counted, counted + windows, &counts_[t * windows])) {
      counted = &counts_[t * windows];
      weighted_.assign(width, 0);
      for (int j = 0; j < width; ++j) {
        if (!counted[(first + j) / output_.dimensions]) continue;
        add_scaled_(weighted_.data(), &precision_[int64_t{j} * width],
                    set_.means[set_.gaussian_means[gaussian]][j], width);
      }
    }
    add_scaled_(row(t) + first, weighted_.data(), weight, width);
    for (int64_t i = 0; i * run < size; ++i) {
      add_scaled_(row(t) + (1 + first + i) * output_.width + first, &precision_[i * run], weight,
                  run);
    }
  }
}

void FrameTerms::copy_precision(int32_t gaussian, int64_t width) {
  if (const int32_t inverse = set_.gaussian_inverses[gaussian]; inverse != kNone) {
    return precision_.assign(set_.inverses[inverse].begin(), set_.inverses[inverse].end());
  }
  const auto variance = set_.variances[set_.gaussian_variances[gaussian]];
  precision_.assign(width * width, 0);
  for (int i = 0; i < width; ++i) precision_[i * width + i] = 1.0 / variance[i];
}

void FrameTerms::drop_windows(int64_t frame) {
  const int width = output_.width, rows = static_cast<int>(output_.stride() / width);
  double* const terms = row(frame);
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
    solver_.solve(problem(stretch), trajectory(stretch.first), threads);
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
    std::copy(trajectory(stretch.first), trajectory(stretch.end),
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
