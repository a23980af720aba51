#include "mlpg/generator.hpp"

#include <algorithm>
#include <cmath>

namespace visemic::mlpg {

Generator::Generator(const ModelSet& set, const Mixtures* mixtures, std::span<const Output> outputs,
                     const GenerationOptions& options)
    : set_(set), options_(options), terms_of_stream_(set.streams()) {
  terms_.reserve(outputs.size());
  for (const Output& output : outputs) {
    terms_.emplace_back(set, output);
    for (int stream = output.first_stream; stream < output.end_stream; ++stream) {
      require(!terms_of_stream_[stream], "two outputs share a stream");
      terms_of_stream_[stream] = &terms_.back();
    }
  }
  require(options.hidden != Hidden::states || std::ranges::count(terms_of_stream_, nullptr) == 0,
          "with hidden states, every stream must belong to an output");
  if (mixtures) workspace_.emplace(*mixtures);
}

Generated Generator::generate(const Script& script, int threads) {
  require(script.states.size() == script.durations.size(), "each state needs a duration");
  starts_.assign(1, 0);
  for (size_t i = 0; i < script.states.size(); ++i) {
    require(script.states[i] >= 0 && script.states[i] < std::ssize(set_.state_weights),
            "no such state");
    require(script.durations[i] >= 0, "a duration cannot be negative");
    starts_.push_back(starts_.back() + script.durations[i]);
  }
  require(starts_.back() <= INT32_MAX, "the utterance is too long");
  Generated result;
  result.frames = starts_.back();
  for (FrameTerms& terms : terms_) {
    terms.start(result.frames, defined_frames(terms.output(), script));
    for (size_t i = 0; i < script.states.size(); ++i) {
      terms.take_heaviest(script.states[i], frames_of(i));
    }
    terms.solve(threads);
  }
  if (options_.hidden != Hidden::nothing && result.frames > 0) iterate(script, threads, result);
  if (!script.variances.empty()) restore_variances(script);
  for (const FrameTerms& terms : terms_) {
    result.trajectories.push_back(terms.rounded_trajectory(options_.undefined));
    if (options_.keep_pdfs) result.pdfs.push_back(terms.rounded_terms(options_.undefined));
  }
  return result;
}

std::vector<Extent> Generator::defined_frames(const Output& output, const Script& script) const {
  std::vector<Extent> stretches;
  for (size_t i = 0; i < script.states.size(); ++i) {
    bool is_defined = false;
    for (int stream = output.first_stream; stream < output.end_stream; ++stream) {
      is_defined |= !set_.multi_space[stream] || FullSpace(set_, script.states[i], stream).weight >
                                                     static_cast<float>(options_.space_threshold);
    }
    if (!is_defined || script.durations[i] == 0) continue;
    if (stretches.empty() || stretches.back().end < starts_[i]) stretches.push_back(frames_of(i));
    stretches.back().end = starts_[i + 1];
  }
  return stretches;
}

void Generator::iterate(const Script& script, int threads, Generated& result) {
  const int width = workspace_->scorer.mixtures().stream_start(set_.streams());
  features_.assign(result.frames * width, 0);
  const Frames features{features_.data(), result.frames, width};
  std::vector<double>& scores = result.log_likelihoods;
  while (std::ssize(scores) < options_.iterations) {
    for (FrameTerms& terms : terms_) {
      terms.write_features({features_.data(), width}, options_.undefined);
      terms.clear();
    }
    const std::optional<double> score = options_.hidden == Hidden::states
                                            ? share_among_states(script, features)
                                            : share_among_components(script, features);
    result.is_aligned = score.has_value();
    if (!score) return;
    for (FrameTerms& terms : terms_) terms.solve(threads);
    scores.push_back(*score / static_cast<double>(result.frames));
    if (scores.size() > 1 && std::abs(scores.back() - scores.end()[-2]) < options_.least_change) {
      return;
    }
  }
}

double Generator::share_among_components(const Script& script, Frames features) {
  double total = 0;
  for (size_t i = 0; i < script.states.size(); ++i) {
    for (int64_t first = starts_[i], end; first < starts_[i + 1]; first = end) {
      if (first % kBlockFrames == 0) workspace_->scorer.load(features, first);
      end = std::min(starts_[i + 1], (first / kBlockFrames + 1) * kBlockFrames);
      total += share_in_block(script.states[i], {first, end});
    }
  }
  return total;
}

double Generator::share_in_block(int32_t state, Extent frames) {
  Scorer& scorer = workspace_->scorer;
  const int64_t lane = frames.first % kBlockFrames, count = frames.end - frames.first;
  const Range lanes{static_cast<int>(lane), static_cast<int>(lane + count)};
  float scores[kBlockFrames], ones[kBlockFrames];
  std::ranges::fill(ones, 1.0f);
  double total = 0;
  for (int stream = 0; stream < set_.streams(); ++stream) {
    const auto components = scorer.mixtures()[set_.pdf(state, stream)];
    if (!terms_of_stream_[stream] || components.empty()) continue;
    float* const rows = scorer.score_components(set_.pdf(state, stream), stream, lanes);
    log_sum_rows_(rows, static_cast<int>(components.size()), lanes, scores);
    share_out_rows_(rows, static_cast<int>(components.size()), lanes, ones);
    for (int64_t t = lane; t < lane + count; ++t) {
      // A multi-space frame may lie in a space that the state lacks.
      if (scores[t] > kLogZero / 2) total += set_.stream_weight(state, stream) * scores[t];
    }
    for (size_t c = 0; c < components.size(); ++c) {
      terms_of_stream_[stream]->add(stream, components[c].gaussian, frames,
                                    rows + c * kBlockFrames + lane);
    }
  }
  return total;
}

std::optional<double> Generator::share_among_states(const Script& script, Frames features) {
  Utterance utterance = script.transcription;
  utterance.frames = features;
  forward_backward(utterance, options_.trellis, *workspace_, posteriors_);
  if (!posteriors_.is_aligned) return std::nullopt;
  for (const Run& run : posteriors_.runs) {
    terms_of_stream_[run.stream]->add(run.stream, run.component->gaussian,
                                      {run.first_frame, run.first_frame + run.frames},
                                      &posteriors_.weights[run.first_weight]);
  }
  return posteriors_.log_likelihood;
}

void Generator::restore_variances(const Script& script) {
  require(script.variances.size() == terms_.size(), "each output needs a variance model, or None");
  require(script.in_variance.empty() || script.in_variance.size() == script.states.size(),
          "each state needs a flag that says whether it counts in the variance");
  std::vector<uint8_t> counted;
  for (size_t i = 0; i < script.states.size(); ++i) {
    counted.resize(starts_[i + 1], script.in_variance.empty() || script.in_variance[i]);
  }
  for (size_t i = 0; i < terms_.size(); ++i) {
    if (script.variances[i].empty()) continue;
    restore_variance(terms_[i], script.variances[i], counted, options_.variance_search);
  }
}

}  // namespace visemic::mlpg
