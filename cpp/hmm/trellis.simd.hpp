// The vector loops of the forward and backward passes, with one lane for each node of a Chain.
// They may read and write up to a vector of floats past `end`.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace visemic {

// A Chain's arcs, as far as the nodes from `begin` to `end`.
struct Arcs {
  const double* log_probabilities;
  const int* offsets;
  int diagonals;
  int64_t stride;
  int begin, end;
};

// The log score of staying d frames in a state is constant - curvature * (d - mean)^2, for d from
// 1 to `longest`.
struct DurationScore {
  double mean, curvature, constant, longest;
};

VISEMIC_DECLARE_SIMD(
    // beta[n] = log sum over k of exp(arc(k, n) + after[n + offsets[k]]), and choices(k, n) is arc
    // k's share of that sum. With `best_only` the largest term takes everything.
    void step_back(const Arcs& arcs, bool best_only, const double* after, double* beta,
                   float* choices);
    // sum[n] = beta[n] + scores[n]; the values written past `end` are log zero.
    void add_scores(const double* beta, const float* scores, int begin, int end, double* sum);
    // Sends leaving[n] along the arcs in the proportions of `choices`, adding each flow to
    // `counts` (a table of arcs) and to `arriving` at the node that it reaches.
    void step_forward(const Arcs& arcs, const float* choices, const double* leaving, double* counts,
                      double* arriving);
    // Scores the `count` visits that end at ends[0] (the longest) to ends[count - 1] (one frame):
    // terms[i] = ends[i] + score(count - i). Returns the largest.
    double score_durations(const double* ends, int count, const DurationScore& score,
                           double* terms);
    // Replaces terms[i] by exp(terms[i] - largest), and returns their sum.
    double exponentiate(double* terms, int count, double largest))

}  // namespace visemic
