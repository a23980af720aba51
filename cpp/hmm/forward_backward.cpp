#include "hmm/forward_backward.hpp"

#include "hmm/trellis.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

// For an HSMM trellis that outgrows its limit. The widest that fits is used.
constexpr double kWidthsToFit[] = {8000, 2000, 500, 125};

}  // namespace

void forward_backward(const Utterance& utterance, const TrellisOptions& options,
                      Workspace& workspace, Posteriors& result) {
  const Chain chain(workspace.scorer.mixtures().set(), utterance.models);
  require(utterance.durations.empty() || std::ssize(utterance.durations) == chain.nodes(),
          "each state of the transcription needs a duration");
  std::optional<Chain> second;
  if (workspace.trained_scorer)
    second.emplace(workspace.trained_scorer->mixtures().set(), utterance.trained_models);
  const Chain& trained = second ? *second : chain;
  require(trained.nodes() == chain.nodes(), "both sets need the same numbers of states");
  result.is_aligned = result.is_too_large = false;
  result.frames_needed = chain.shortest_path();
  result.log_likelihood = result.forced_beam = 0;
  result.runs.clear();
  result.weights.clear();
  result.transitions.clear();
  result.states.clear();
  result.duration_moments.clear();
  if (utterance.frames.count < result.frames_needed) return;

  const Band band(chain, utterance.frames.count, utterance.ends, options.end_tolerance);
  const auto run = utterance.durations.empty() ? run_markov : run_semi_markov;
  for (const Beam beam : options.beams) {
    result.is_aligned = run({utterance, options, chain, trained, band, beam, workspace}, result);
    if (result.is_aligned || result.is_too_large) break;
  }
  for (const double width : kWidthsToFit) {
    if (!result.is_too_large || !options.prune_to_fit) return;
    result.is_too_large = false;
    result.is_aligned =
        run({utterance, options, chain, trained, band, Beam{width}, workspace}, result);
    result.forced_beam = width;
  }
}

}  // namespace visemic
