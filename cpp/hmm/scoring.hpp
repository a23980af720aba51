// Gaussian-mixture scoring, a block of frames at a time with one vector lane for each frame:
//
//   log b(o) = sum over streams s of  weight_s * log sum over m of  c_sm N(o_s; mean_sm, cov_sm)
//
// A Gaussian that has a feature map scores |det A| N(A o + b) instead.
//
// Work is done only for the states and blocks asked for, so a beam saves scoring too.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hmm/feature_maps.hpp"
#include "hmm/model_set.hpp"
#include "hmm/scoring.simd.hpp"
#include "support/buffer.hpp"

namespace visemic {

// Components with no more weight than this are dead.
constexpr float kMinMixtureWeight = 1e-5f;
// Fills the undefined part of a multi-space stream.
constexpr float kUndefined = -1e10f;

// Row-major frames. The streams are consecutive slices of a row; trailing streams may be missing
// if their weight is zero.
struct Frames {
  const float* values;
  int64_t count;
  int width;
};

// The mixtures of a model set in the form that is scored. Constant, so threads share one.
class Mixtures {
 public:
  // Each component's log(weight * density) is multiplied by `temperature`.
  Mixtures(const ModelSet& set, int threads, float undefined = kUndefined, float temperature = 1);

  const ModelSet& set() const { return set_; }
  const FeatureMaps& maps() const { return maps_; }
  // The live components of a pdf.
  std::span<const Component> operator[](int64_t pdf) const {
    return std::span(components_).subspan(starts_[pdf], starts_[pdf + 1] - starts_[pdf]);
  }
  // The first column of a stream; stream_start(streams) is the vector size.
  int stream_start(int stream) const { return stream_starts_[stream]; }
  float undefined() const { return undefined_; }

 private:
  ModelSet set_;
  FeatureMaps maps_;
  float undefined_;
  Buffer<float> terms_;
  std::vector<Component> components_;
  std::vector<int64_t> starts_;
  std::vector<int> stream_starts_;
};

// Scores one block of kBlockFrames frames at a time. Each thread has its own.
class Scorer {
 public:
  explicit Scorer(const Mixtures& mixtures);

  const Mixtures& mixtures() const { return mixtures_; }

  // Moves to the block that starts at frame `first`. Lanes past the last frame are meaningless.
  void load(Frames frames, int64_t first);

  // Until the next load, score_state need only be right for these frames of the block, or for
  // fewer if it was told so before.
  void narrow_to(Range frames) { wanted_ = wanted_.within(frames); }

  // Writes kBlockFrames values of log b(o). Streams of weight zero cost nothing, and a pdf that
  // several states share is scored once in each block.
  void score_state(int32_t state, float* scores);

  // Returns a row of log(weight * density) for each of mixtures()[pdf], valid until the next call
  // and only for `frames` of the block.
  float* score_components(int32_t pdf, int stream, Range frames);

 private:
  const float* score_pdf(int32_t pdf, int stream);
  void score_into(int32_t pdf, int stream, Range frames, float* rows);
  void count_defined(int stream);
  // A stream of the block as seen through a feature map, valid until the next call.
  const float* stream_rows(int stream, int32_t map);

  const Mixtures& mixtures_;
  const ModelSet& set_;
  int width_ = 0;
  Range wanted_;
  Buffer<float> block_, defined_, scratch_, component_rows_;
  // The pdfs scored in this block, their rows, and each pdf's place among them (or kNone).
  std::vector<int32_t> scored_, places_;
  std::vector<float> pdf_rows_;
  // The rows mapped in this block, and where those of each map and stream start (or kNone).
  std::vector<float> mapped_;
  std::vector<int64_t> mapped_starts_;
  size_t mapped_size_ = 0;

  decltype(&baseline::score_components) score_components_ = VISEMIC_SELECT(score_components);
  decltype(&baseline::log_sum_rows) log_sum_rows_ = VISEMIC_SELECT(log_sum_rows);
  decltype(&baseline::transpose) transpose_ = VISEMIC_SELECT(transpose);
  decltype(&baseline::map_block) map_block_ = VISEMIC_SELECT(map_block);
};

}  // namespace visemic
