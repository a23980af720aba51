// The best of all state sequences q, each judged with its own best trajectory c (Arb et al., 2001).
//
// Their equation 3 is a sum of Gaussian log densities, so each log determinant has a factor of 1/2
// (the paper drops the second). For M dimensions and T frames:
//
//   log P = - 1/2 (c - mu)^T U^-1 (c - mu) - 1/2 (dc - dmu)^T dU^-1 (dc - dmu)
//           - 1/2 sum_t log|Sigma_q(t)| - 1/2 sum_t log|dSigma_q(t)| - T M log 2 pi.
//
// The deltas are dc_t = sum over |i| <= Theta of w(i) c_(t+i). Terms with 1 <= t + i <= T make W c
// and the rest are known, so dc = W c - b holds if equation 10 reads
//
//   b_t = - sum over i = -Theta .. -t        of w(i) c_(t+i)      (frames c_(1-Theta) .. c_0)
//         - sum over i = T - t + 1 .. Theta  of w(i) c_(t+i)      (frames c_(T+1) .. c_(T+Theta)).
//
// The paper loses the minus signs of its first subscripts, calls the frame before c_1 "c_-1", swaps
// the weights in its last two rows, and assumes T >= 2 Theta; here both sums may apply to one row.
// Any number of windows is allowed, and one that reaches an unknown frame drops out of log P.
//
// The search minimises cost = -log P. Factorising R as far as frame t leaves a prefix's cost as a
// quadratic f in the 2 Theta frames around t, which all its continuations share. A suffix is a
// quadratic g in the same frames, and the whole sequence costs min(f + g). Sweeps run from each
// end in turn. Given the cost U of the best sequence so far, and the other sweep's lower bounds on
// g, a prefix is dropped only if it cannot begin a best sequence that costs less than U:
//
//   bound:      min(f + g) >= U for each of those lower bounds;
//   dominance:  min(f - a f') >= (1 - a)(U - h), for another f' in the same state, some a in [0, 1]
//               and h <= g, since f + g = (f - a f') + a (f' + g) + (1 - a) g.
//
// If more are left than the sweep's width, the excess is replaced by one quadratic that lies under
// them all. So each sweep ends with a lower bound, and the width grows until that bound meets U.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mlpg/solver.hpp"

namespace visemic::mlpg {

struct SearchProblem {
  // The frames and their neighbours. Its Gaussians, diagonal and double, have a row for each state.
  Problem gap;
  // (states + 2, states + 2), with an entry and an exit: infinite where there is no transition.
  std::span<const double> transition_costs;
  std::span<const Extent> allowed;  // the frames that each state may take
  int64_t work_limit;               // in operations on a quadratic of kLaneMultiple dimensions
};

struct SearchResult {
  std::vector<int32_t> states;  // for each frame; empty if none was found
  double cost;                  // infinite if none was found
  double lower_bound;           // equal to the cost, unless the search reached its limit
  int64_t work;
};

SearchResult search_states(const SearchProblem& problem);

}  // namespace visemic::mlpg
