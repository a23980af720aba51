// One output of one utterance on its way from a model set's Gaussians to a trajectory. With g the
// posterior of each Gaussian at a frame, that frame's terms are
//
//   P = sum of g P_g,   P m = sum of g P_g m_g,
//
// where the rows and columns of P_g are zero for windows that touch a frame with no value.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hmm/model_set.hpp"
#include "mlpg/frame_terms.simd.hpp"
#include "mlpg/solver.hpp"

namespace visemic::mlpg {

// Consecutive streams that hold the static and dynamic features of one trajectory.
struct Output {
  Output(const ModelSet& set, int first, int end, Windows taps);

  Windows windows;
  int first_stream, end_stream;
  std::vector<int> columns;  // where each stream starts in the models' vector, and the last ends
  int width, dimensions;
  bool is_full = false;

  int column(int stream) const { return columns[stream - first_stream]; }
  // The values in a frame's terms: P m, then P.
  int64_t stride() const { return int64_t{width} * (is_full ? 1 + width : 2); }
};

// The components of a state's stream that are as wide as the stream.
struct FullSpace {
  FullSpace(const ModelSet& set, int32_t state, int stream);

  float weight = 0;
  int32_t heaviest = kNone;
};

class FrameTerms {
 public:
  FrameTerms(const ModelSet& set, const Output& output)
      : set_(set), output_(output), row_of_state_(set.state_weights.size(), kNone) {}

  // Begins an utterance of `frames` frames, of which the given stretches have values.
  void start(int64_t frames, std::vector<Extent> defined);
  // Gives the frames of one visit, if they are defined, the state's heaviest components. Frames
  // whose terms are alike share a row.
  void take_heaviest(int32_t state, Extent frames);
  // Gives each frame a row of its own, of zeros, to which Gaussians can be added.
  void clear();
  // With a weight for each frame. A Gaussian narrower than its stream counts for nothing.
  void add(int stream, int32_t gaussian, Extent frames, const float* weights);
  void solve(int threads);

  // Writes the windows applied to the trajectory into this output's columns of whole vectors.
  void write_features(Columns<float> vectors, float undefined) const;
  std::vector<float> rounded_trajectory(float undefined) const;
  // For each frame P m, then P's diagonal or the rows of its upper triangle.
  std::vector<float> rounded_terms(float undefined) const;

  const Output& output() const { return output_; }
  std::span<const Extent> defined() const { return defined_; }
  double* row(int64_t frame) const { return &terms_[rows_[frame] * output_.stride()]; }
  double* trajectory(int64_t frame = 0) const {
    return trajectory_.data() + frame * output_.dimensions;
  }

 private:
  Problem problem(Extent stretch) const;
  bool counts(int64_t frame, int window) const {
    return counts_[frame * output_.windows.count() + window];
  }
  void add_full(int stream, int32_t gaussian, Extent frames, const float* weights);
  void copy_precision(int32_t gaussian, int64_t width);
  void new_row(int32_t state, int64_t frame);
  void drop_windows(int64_t frame);

  const ModelSet& set_;
  const Output& output_;
  int64_t frames_ = 0;
  std::vector<Extent> defined_;
  std::vector<uint8_t> counts_;  // (frames, windows)
  std::vector<int32_t> rows_;    // of terms_, for each frame
  std::vector<int32_t> row_of_state_, states_used_;
  int32_t row_count_ = 0;
  Buffer<double> terms_, trajectory_;
  std::vector<double> precision_, weighted_;  // of the full Gaussian being added
  Solver solver_;
  decltype(&baseline::add_scaled) add_scaled_ = VISEMIC_SELECT(add_scaled);
  decltype(&baseline::add_diagonal) add_diagonal_ = VISEMIC_SELECT(add_diagonal);
};

}  // namespace visemic::mlpg
