#include "hmm/trellis.simd.hpp"

#include "hmm/scoring.simd.hpp"
#include "simd/math.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

// Log probabilities grow with the utterance and need doubles; only their differences, which are
// small, go through the single-precision exp and log.
constexpr double kNever = kLogZero;
// The transitions of a tee model that is nearly always skipped are ratios of tiny counts, so
// choices are kept almost as far down as floats reach.
constexpr float kLeastLogChoice = -80;

Doubles first_lanes(Doubles x, int count, double otherwise) {
  return lane_numbers() < static_cast<double>(count) ? x : broadcast(otherwise);
}

Doubles term(const Arcs& arcs, const double* after, int k, int node) {
  return load(arcs.log_probabilities + k * arcs.stride + node) +
         load(after + node + arcs.offsets[k]);
}

Doubles largest_term(const Arcs& arcs, const double* after, int node) {
  Doubles best = broadcast(kNever);
  for (int k = 0; k < arcs.diagonals; ++k) best = max(best, term(arcs, after, k, node));
  return best;
}

void choose_best(const Arcs& arcs, const double* after, double* beta, float* choices) {
  for (int node = arcs.begin; node < arcs.end; node += kDoubleLanes) {
    const Doubles best = largest_term(arcs, after, node);
    store(beta + node, best);
    Doubles unspent = broadcast(1.0);
    for (int k = 0; k < arcs.diagonals; ++k) {
      const Doubles share = term(arcs, after, k, node) == best ? unspent : Doubles{};
      store(choices + k * arcs.stride + node, narrow(share));
      unspent -= share;
    }
  }
}

// The usual left-to-right chain, in which one exponential is enough.
void sum_two(const Arcs& arcs, const double* after, double* beta, float* choices) {
  for (int low = arcs.begin; low < arcs.end; low += kFloatLanes) {
    const int high = low + kDoubleLanes;
    const Doubles first[] = {term(arcs, after, 0, low), term(arcs, after, 0, high)};
    const Doubles second[] = {term(arcs, after, 1, low), term(arcs, after, 1, high)};
    const Floats lead = narrow(first[0] - second[0], first[1] - second[1]);
    const Floats ratio = exp_or_zero(min(lead, -lead), kLeastLogChoice), gain = log(1.0f + ratio);
    const Floats larger = 1.0f / (1.0f + ratio), smaller = ratio * larger;
    store(beta + low, max(max(first[0], second[0]) + widen_half<0>(gain), broadcast(kNever)));
    store(beta + high, max(max(first[1], second[1]) + widen_half<1>(gain), broadcast(kNever)));
    store(choices + low, lead > 0 ? larger : smaller);
    store(choices + arcs.stride + low, lead > 0 ? smaller : larger);
  }
}

void sum_any(const Arcs& arcs, const double* after, double* beta, float* choices) {
  for (int low = arcs.begin; low < arcs.end; low += kFloatLanes) {
    const int high = low + kDoubleLanes;
    const Doubles best[] = {largest_term(arcs, after, low), largest_term(arcs, after, high)};
    Floats sum = {};
    for (int k = 0; k < arcs.diagonals; ++k) {
      const Floats share = exp_or_zero(
          narrow(term(arcs, after, k, low) - best[0], term(arcs, after, k, high) - best[1]),
          kLeastLogChoice);
      store(choices + k * arcs.stride + low, share);
      sum += share;
    }
    sum = max(sum, broadcast(1.0f));  // it is zero where no arc leads anywhere
    const Floats gain = log(sum), scale = 1.0f / sum;
    store(beta + low, best[0] + widen_half<0>(gain));
    store(beta + high, best[1] + widen_half<1>(gain));
    for (int k = 0; k < arcs.diagonals; ++k) {
      float* const share = choices + k * arcs.stride + low;
      store(share, load(share) * scale);
    }
  }
}

}  // namespace

void step_back(const Arcs& given, bool best_only, const double* after, double* beta,
               float* choices) {
  const Arcs arcs = given;  // a copy cannot alias the stores
  if (best_only) return choose_best(arcs, after, beta, choices);
  if (arcs.diagonals == 2) return sum_two(arcs, after, beta, choices);
  sum_any(arcs, after, beta, choices);
}

void add_scores(const double* beta, const float* scores, int begin, int end, double* sum) {
  for (int node = begin; node < end; node += kDoubleLanes) {
    store(sum + node,
          first_lanes(load(beta + node) + load_widened(scores + node), end - node, kNever));
  }
}

void step_forward(const Arcs& given, const float* choices, const double* leaving, double* counts,
                  double* arriving) {
  constexpr double kNegligible = 1e-100;  // flushed before it can turn subnormal
  const Arcs arcs = given;
  for (int k = 0; k < arcs.diagonals; ++k) {
    for (int node = arcs.begin; node < arcs.end; node += kDoubleLanes) {
      const int64_t arc = k * arcs.stride + node;
      const Doubles mass = first_lanes(load(leaving + node), arcs.end - node, 0);
      const Doubles flow = mass > kNegligible ? mass * load_widened(choices + arc) : Doubles{};
      double* const target = arriving + node + arcs.offsets[k];
      store(counts + arc, load(counts + arc) + flow);
      store(target, load(target) + flow);
    }
  }
}

double score_durations(const double* ends, int count, const DurationScore& score, double* terms) {
  Doubles best = broadcast(kNever);
  const Doubles excess = (count - score.mean) - lane_numbers();
  for (int i = 0; i < count; i += kDoubleLanes) {
    const Doubles x = excess - static_cast<double>(i);
    const Doubles value = load(ends + i) + (score.constant - score.curvature * x * x);
    const Doubles kept = first_lanes(value, count - i, 2 * kNever);
    store(terms + i, kept);
    best = max(best, kept);
  }
  return max_lane(best);
}

double exponentiate(double* terms, int count, double largest) {
  Doubles sum = {};
  for (int i = 0; i < count; i += kDoubleLanes) {
    const Doubles value = widen(exp_or_zero(narrow(load(terms + i) - largest)));
    store(terms + i, value);
    sum += value;
  }
  return sum_lanes(sum);
}

}  // namespace visemic::VISEMIC_ISA
