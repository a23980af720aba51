#include "decode/search.simd.hpp"

#include "hmm/scoring.simd.hpp"
#include "simd/vector.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

constexpr double kNever = -__builtin_inf();

// The best transition into each of a vector of states.
struct Arrivals {
  Doubles scores;
  HalfInts histories;
  HalfInts offsets;
};

// Of equal transitions, the one from the earliest state wins.
inline Arrivals best_arrivals(const Steps& steps, Tokens from, int first) {
  const auto along = [&](int k) {
    const int64_t source = first - steps.offsets[k];
    return Arrivals{load(from.scores + source) + load(steps.arcs + k * steps.stride + first),
                    load_as<HalfInts>(from.histories + source), steps.offsets[k] - HalfInts{}};
  };
  const auto better = [](const Arrivals& a, const Arrivals& b) {
    return Arrivals{max(b.scores, a.scores),
                    if_greater(b.scores, a.scores, b.histories, a.histories),
                    if_greater(b.scores, a.scores, b.offsets, a.offsets)};
  };
  Arrivals best = better(along(0), along(1));
#pragma GCC unroll 1
  for (int k = 2; k < steps.diagonals; ++k) best = better(best, along(k));
  return best;
}

template <bool kMarks>
class Stepper {
 public:
  explicit Stepper(const FrameStep& step) : step_(step) {}

  FrameResult run() {
    for (int64_t word = 0; word < step_.words; ++word) {
      uint64_t alive = 0;
      for (uint64_t left = step_.active[word]; left; left &= left - 1) {
        const bool lives = step_model(static_cast<int32_t>(word * 64 + __builtin_ctzll(left)));
        alive |= left & -left & -uint64_t{lives};
        models_ += lives;
      }
      step_.active[word] = alive;
    }
    return {max_lane(best_), models_, departures_, step_.mark_count};
  }

 private:
  // Returns whether the model still has a token.
  bool step_model(int32_t node) {
    const Steps& steps = *step_.models[node].steps;
    if (!steps.is_usual) [[unlikely]]
      return step_model(node, steps);
    // Spelling the shape out lets the compiler unroll every loop.
    static constexpr int kOffsets[] = {1, 0};
    return step_model(node,
                      {steps.states, 2, 1, kOffsets, steps.arcs, kSlotUnit, steps.exits, true});
  }

  bool step_model(int32_t node, const Steps steps) {
    const ActiveModel model = step_.models[node];
    const Tokens own{step_.tokens.scores + model.slot + 1, step_.tokens.histories + model.slot + 1};
    const float* outputs = step_.outputs + model.outputs + lane_ * steps.states;
    // Going from the last vector to the first spares the tokens that arcs forward still need.
    const bool in_place = steps.states <= kDoubleLanes || steps.offsets[steps.diagonals - 1] >= 0;
    const Tokens to = in_place ? own : step_.spare;
    bool lives = false;
    for (int first = steps.stride - kDoubleLanes; first >= 0; first -= kDoubleLanes) {
      if (first > 0 && first >= steps.states) continue;
      const Arrivals arrivals = best_arrivals(steps, own, first);
      const Longs alive = arrivals.scores > step_.threshold;
      const Doubles scores =
          alive ? arrivals.scores + load_widened(outputs + first) : broadcast(kNever);
      store(to.scores + first, scores);
      store(to.histories + first, arrivals.histories);
      if constexpr (kMarks)
        mark(arrivals, node, first, min(steps.states - first, kDoubleLanes), to.histories);
      best_ = max(scores, best_);
      lives |= any_greater(arrivals.scores, broadcast(step_.threshold));
    }
    for (int state = 0; !in_place && state < steps.states; ++state) {
      own.scores[state] = to.scores[state];
      own.histories[state] = to.histories[state];
    }
    own.scores[-1] = kNever;
    depart(steps, own, node);
    return lives;
  }

  // Which tokens move cannot be predicted, so each writes a mark and only some keep it.
  void mark(const Arrivals& arrivals, int32_t node, int first, int count, int32_t* histories) {
    const HalfInts moved =
        if_greater(arrivals.scores, broadcast(step_.threshold), arrivals.offsets != 0, HalfInts{});
    for (int lane = 0; lane < count; ++lane) {
      const int32_t previous = arrivals.histories[lane];
      step_.marks[step_.mark_count] = {arrivals.scores[lane], previous, node, first + lane,
                                       step_.frame};
      histories[first + lane] = previous ^ ((previous ^ step_.mark_count) & moved[lane]);
      step_.mark_count -= moved[lane];
    }
  }

  void depart(const Steps& steps, Tokens own, int32_t node) {
    const auto along = [&](Steps::Exit exit) {
      return Departure{own.scores[exit.from] + exit.score, own.histories[exit.from], node};
    };
    Departure best = along(steps.exits[0]);
    for (int i = 1; i < steps.exit_count; ++i) {
      if (const Departure other = along(steps.exits[i]); other.score > best.score) best = other;
    }
    step_.departures[departures_] = best;
    departures_ += best.score > kNever;
  }

  FrameStep step_;  // a copy cannot alias the stores
  const int lane_ = step_.frame % kBlockFrames;
  Doubles best_ = broadcast(kNever);
  int64_t models_ = 0, departures_ = 0;
};

}  // namespace

[[gnu::flatten]] FrameResult step_models(const FrameStep& step) {
  return step.marks ? Stepper<true>(step).run() : Stepper<false>(step).run();
}

}  // namespace visemic::VISEMIC_ISA
