// What each frame adds to the cost of a state sequence, as seen from either end.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mlpg/quadratic.simd.hpp"
#include "mlpg/search.hpp"

namespace visemic::mlpg {

// With `is_backward`, frames count from the last, and transitions lead the other way.
class SearchTerms {
 public:
  struct Arc {
    int state;
    double cost;
  };
  struct Term {
    const double* quadratic;  // in the frames under the windows
    double constant;
  };

  SearchTerms(const SearchProblem& problem, bool is_backward);

  // The entry is "state" states(), and so is the exit.
  int states() const { return states_; }
  int64_t frames() const { return gap_.frames; }
  Shape shape() const { return {2 * reach_, lanes_}; }
  std::span<const Arc> arcs_into(int state) const { return arcs_into_[state]; }
  std::span<const Arc> arcs_from(int state) const { return arcs_from_[state]; }
  bool allows(int64_t step, int state) const {
    return frame(step) >= allowed_[state].first && frame(step) < allowed_[state].end;
  }
  Term term(int64_t step, int state) const;

 private:
  int64_t frame(int64_t step) const { return is_backward_ ? frames() - 1 - step : step; }
  // Frames away from both ends have the same terms, and share a slot.
  int64_t slot(int64_t frame) const;
  void add_window(int64_t frame, int state, int window);

  const Problem& gap_;
  std::span<const Extent> allowed_;
  bool is_backward_;
  int states_, reach_, lanes_, size_;
  std::vector<std::vector<Arc>> arcs_into_, arcs_from_;
  std::vector<double> centres_, scales_, constants_;
  Buffer<double> quadratics_;
};

}  // namespace visemic::mlpg
