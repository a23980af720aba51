// Trajectories from a model set (Tokuda et al., 2000). The first solve takes each state's heaviest
// component. EM may follow: score the trajectory's own features, weight the Gaussians by their
// posteriors, and solve again.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hmm/forward_backward.hpp"
#include "mlpg/frame_terms.hpp"
#include "mlpg/global_variance.hpp"

namespace visemic::mlpg {

// Views of the types in visemic.hmm.generation, which describes each field.
enum class Hidden { nothing, mixtures, states };

struct GenerationOptions {
  Hidden hidden;
  int iterations;
  double least_change, space_threshold;
  bool keep_pdfs;
  TrellisOptions trellis;
  float undefined;
  VarianceSearch variance_search;
};

struct Script {
  std::span<const int32_t> states, durations;
  Utterance transcription;                         // without frames
  std::vector<std::span<const double>> variances;  // for each output, or none; empty if unused
  std::span<const bool> in_variance;
};

struct Generated {
  std::vector<std::vector<float>> trajectories, pdfs;
  std::vector<double> log_likelihoods;
  int64_t frames = 0;
  bool is_aligned = true;
};

// Each thread has its own. `mixtures` is needed unless nothing is hidden.
class Generator {
 public:
  Generator(const ModelSet& set, const Mixtures* mixtures, std::span<const Output> outputs,
            const GenerationOptions& options);

  Generated generate(const Script& script, int threads);

 private:
  Extent frames_of(size_t place) const { return {starts_[place], starts_[place + 1]}; }
  std::vector<Extent> defined_frames(const Output& output, const Script& script) const;
  void iterate(const Script& script, int threads, Generated& result);
  double share_among_components(const Script& script, Frames features);
  double share_in_block(int32_t state, Extent frames);
  std::optional<double> share_among_states(const Script& script, Frames features);
  void restore_variances(const Script& script);

  const ModelSet& set_;
  const GenerationOptions& options_;
  std::vector<FrameTerms> terms_;
  std::vector<FrameTerms*> terms_of_stream_;  // null where no output has the stream
  std::vector<int64_t> starts_;               // the first frame of each state, and the end
  std::vector<float> features_;
  std::optional<Workspace> workspace_;
  Posteriors posteriors_;
  decltype(&baseline::log_sum_rows) log_sum_rows_ = VISEMIC_SELECT(log_sum_rows);
  decltype(&baseline::share_out_rows) share_out_rows_ = VISEMIC_SELECT(share_out_rows);
};

}  // namespace visemic::mlpg
