// Forward-backward for an ordinary HMM.
#include <algorithm>
#include <utility>

#include "hmm/trellis.hpp"

namespace visemic {
namespace {

class MarkovTrellis final : public Trellis {
 public:
  explicit MarkovTrellis(const Pass& pass)
      : Trellis(pass),
        kept_(frames_ + 1),
        part_frames_(
            std::max<int64_t>(1, options.choice_budget / chain.start_row() / kBlockFrames) *
            kBlockFrames),
        checkpoints_((frames_ + part_frames_ - 1) / part_frames_),
        now_(chain, 0),
        next_(chain, 0) {
    workspace.choices.reserve(std::min(frames_, part_frames_) * chain.start_row());
  }

 private:
  float* choices(int64_t frame) const {
    return &workspace.choices[frame % part_frames_ * chain.start_row()];
  }

  bool go_back() override {
    for (int64_t frame = frames_ - 1; frame >= 0; --frame) {
      if ((frame + 1) % part_frames_ == 0) checkpoints_[frame / part_frames_] = backward_.save();
      const Range candidates = band.candidates(frame, kept_[frame + 1], beam);
      backward_.cross_arcs(frame, chain.nodes_of(candidates), choices(frame));
      kept_[frame] = band.survivors(frame, candidates, backward_.beta(), beam);
      if (kept_[frame].empty()) return false;
      backward_.emit(frame, chain.nodes_of(kept_[frame]));
    }
    return true;
  }

  // Recovers the choices of the part that starts at `first`, wherever paths from `nodes` can go.
  void go_back_again(int64_t first, Range nodes) {
    backward_.restore(checkpoints_[first / part_frames_]);
    for (int64_t frame = std::min(frames_, first + part_frames_) - 1; frame >= first; --frame) {
      const int64_t furthest = nodes.end + (frame - first) * chain.reach();
      const Range reachable{nodes.begin, static_cast<int>(std::min<int64_t>(furthest, INT32_MAX))};
      const Range needed = chain.nodes_of(kept_[frame]).within(reachable);
      backward_.cross_arcs(frame, needed, choices(frame));
      backward_.emit(frame, needed);
    }
  }

  void go_forward(NodeValues first, Posteriors& result) override {
    RunWriter runs = run_writer(options.sharing, result);
    if (options.count_durations) result.duration_moments.resize(chain.nodes());
    ages_.resize(result.duration_moments.size());
    now_ = std::move(first);
    Range models = kept_[0];
    for (int64_t frame = 0; frame < frames_; ++frame) {
      const Range nodes = chain.nodes_of(models);
      if (frame > 0 && frame % part_frames_ == 0) go_back_again(frame, nodes);
      runs.record(frame, nodes, now_.data());
      if (options.count_durations) count_durations(frame, nodes, result.duration_moments);
      if (frame + 1 < frames_) models = advance(frame, models);
    }
    std::copy_n(now_.data(), chain.nodes(), &counts_[chain.finish_row()]);
  }

  // Moves the posteriors on by one frame, and returns the models that still matter.
  Range advance(int64_t frame, Range models) {
    const Range nodes = chain.nodes_of(models);
    step_forward_(arcs_from(chain, nodes), choices(frame), now_.data(), counts_.data(),
                  next_.data());
    const Range reached{models.begin, std::min(past_tees(models.end) + 1, chain.models())};
    Range kept = likely(reached);
    if (kept.begin > models.begin + 1 && chain.shortest(kept.begin - 1) == 0) {
      withdraw_jump(frame, kept.begin - 1);
    }
    kept = kept.within(kept_[frame + 1]);
    next_.fill_outside(chain.nodes_of(reached), chain.nodes_of(kept), 0);
    std::fill(now_.data() + nodes.begin, now_.data() + nodes.end, 0);
    std::swap(now_, next_);
    return kept;
  }

  // As in HTK, the jump over a tee model is dropped along with the model.
  void withdraw_jump(int64_t frame, int tee) {
    const Range sources = chain.nodes_of(tee - 1);
    for (int k = 0; k < chain.diagonals(); ++k) {
      for (int node = sources.begin; node < sources.end; ++node) {
        const int target = node + chain.offsets()[k];
        if (target < chain.nodes_of(tee).end || now_[node] == 0) continue;
        const double flow = now_[node] * choices(frame)[k * chain.stride() + node];
        next_[target] = std::max(0.0, next_[target] - flow);
      }
    }
  }

  // The first model from `model` on that is not a tee model, or the number of models.
  int past_tees(int model) const {
    while (model < chain.models() && chain.shortest(model) == 0) ++model;
    return model;
  }

  // HTK's rule: keep from the first model to the last that has a likely state now, or a likely
  // step into it, and any tee models after that. The step's posterior is the mass that the models
  // from there on have gained.
  Range likely(Range models) const {
    double gained = 0;
    const auto has_likely_state = [&](int model) {
      const Range nodes = chain.nodes_of(model);
      double largest = 0;
      for (int node = nodes.begin; node < nodes.end; ++node) {
        largest = std::max(largest, now_[node]);
        gained += next_[node] - now_[node];
      }
      return largest >= smallest_;
    };
    while (!models.empty() && -gained < smallest_ && !has_likely_state(models.begin))
      ++models.begin;
    gained = 0;
    while (!models.empty() && !has_likely_state(models.end - 1) && gained < smallest_) --models.end;
    return {models.begin, past_tees(models.end)};
  }

  // A visit of d frames adds 2 * age - 1 at each age from 1 to d, which sums to d^2.
  void count_durations(int64_t frame, Range nodes, std::vector<DurationMoments>& duration_moments) {
    const int64_t self = std::ranges::find(chain.offsets(), 0) - chain.offsets().begin();
    const bool can_stay = self < chain.diagonals() && frame + 1 < frames_;
    for (int node = nodes.begin; node < nodes.end; ++node) {
      if (now_[node] == 0) {
        ages_[node] = 0;
        continue;
      }
      const double staying = can_stay ? choices(frame)[self * chain.stride() + node] : 0;
      const double age = ages_[node] + now_[node];
      duration_moments[node].count += now_[node] * (1 - staying);
      duration_moments[node].frames += now_[node];
      duration_moments[node].squares += 2 * age - now_[node];
      ages_[node] = age * staying;
    }
  }

  const double smallest_ = std::max(options.smallest_posterior, 1e-30);
  std::vector<Range> kept_;  // the models that the backward pass kept at each frame
  const int64_t part_frames_;
  std::vector<Backward::Checkpoint> checkpoints_;  // at the end of each part
  NodeValues now_, next_;
  std::vector<double> ages_;  // posterior times frames spent so far, of the visits that go on
};

}  // namespace

bool run_markov(const Pass& pass, Posteriors& result) { return MarkovTrellis(pass).run(result); }

}  // namespace visemic
