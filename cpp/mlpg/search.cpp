#include "mlpg/search.hpp"

#include <algorithm>
#include <cmath>

#include "mlpg/search_terms.hpp"
#include "support/interrupt.hpp"

namespace visemic::mlpg {
namespace {

constexpr double kInfinity = INFINITY;
// Costs closer than this count as equal.
constexpr double kTolerance = 1e-7;
// How far above its minimum a continuation tends to meet a prefix. It only guides a choice of
// bound.
constexpr double kUsualJoinCost = 5;
constexpr int64_t kMaxBytes = 256 << 20;  // for each of the two sweeps that are kept

struct LimitReached {};

struct Prefix {
  const double* quadratic;
  double constant;
  const Prefix* parent;
  int state;
  bool is_real;        // else it only lies under some real ones, and its path is one of theirs
  double minimum = 0;  // of its own cost
  double bound = 0;    // on the cost of any whole sequence that it begins
};

// The prefixes of one length that end in one state.
using Cell = std::vector<Prefix>;

// Room for quadratics of one size, which is reused from sweep to sweep.
class Arena {
 public:
  double* take(size_t count) {
    if (blocks_.empty() || used_ + count > capacity_) {
      block_ += !blocks_.empty();
      capacity_ = std::max<size_t>(count, 32 << 10);
      if (block_ * capacity_ * sizeof(double) > kMaxBytes) throw LimitReached();
      if (block_ == blocks_.size()) blocks_.emplace_back(capacity_);
      used_ = 0;
    }
    used_ += count;
    return &blocks_[block_][used_ - count];
  }
  void clear() { block_ = used_ = 0; }

 private:
  std::vector<Buffer<double>> blocks_;
  size_t block_ = 0, used_ = 0, capacity_ = 0;
};

class Sweep {
 public:
  Sweep(const SearchProblem& problem, bool is_backward, SearchResult& best)
      : terms_(problem, is_backward),
        is_backward_(is_backward),
        work_limit_(problem.work_limit),
        best_(best),
        shape_(terms_.shape()),
        size_(shape_.frames * (shape_.frames + 1) * shape_.lanes),
        zero_(size_),
        cells_((terms_.frames() + 1) * (terms_.states() + 1)) {
    std::fill_n(zero_.data(), size_, 0.0);
    cell(0, terms_.states()).push_back({zero_.data(), 0, nullptr, terms_.states(), true});
  }

  // Improves the best sequence and the lower bound. Without `opposite`, nothing is dropped.
  void run(size_t width, const Sweep* opposite) {
    width_ = width;
    opposite_ = opposite;
    arena_.clear();
    for (int64_t length = 1; length <= terms_.frames(); ++length) {
      for (int state = 0; state < terms_.states(); ++state) fill(length, state);
    }
    double lowest = best_.cost;
    for (const auto [state, cost] : terms_.arcs_into(terms_.states())) {
      for (const Prefix& whole : cell(terms_.frames(), state)) {
        lowest = std::min(lowest, whole.minimum + cost);
        if (whole.minimum + cost < best_.cost - kTolerance) try_path(whole, cost);
      }
    }
    best_.lower_bound =
        lowest < best_.cost - kTolerance ? std::max(best_.lower_bound, lowest) : best_.cost;
  }

 private:
  Cell& cell(int64_t length, int state) { return cells_[length * (terms_.states() + 1) + state]; }
  const Cell& cell(int64_t length, int state) const {
    return cells_[length * (terms_.states() + 1) + state];
  }

  void spend() {
    best_.work += shape_.lanes / kLaneMultiple * (shape_.frames / 2) * (shape_.frames / 2);
    if (best_.work > work_limit_) throw LimitReached();
  }
  // The minimum of first + scale * second.
  double minimum(const Prefix& first, const Prefix& second, double scale, bool mirror = false) {
    spend();
    return first.constant + scale * second.constant +
           joint_minimum_(shape_, first.quadratic, second.quadratic, scale, mirror);
  }
  Prefix extended(const Prefix& parent, int64_t step, SearchTerms::Arc arc, double* memory) {
    spend();
    const auto term = terms_.term(step, arc.state);
    const double fall = extend_front_(shape_, parent.quadratic, term.quadratic, memory);
    Prefix child{memory, parent.constant + arc.cost + term.constant + fall, &parent, arc.state,
                 parent.is_real};
    child.minimum = minimum(child, child, 0);
    return child;
  }

  void fill(int64_t length, int state) {
    Cell& kept = cell(length, state);
    kept.clear();
    if (!terms_.allows(length - 1, state) || !gather_suffixes(length, state)) return;
    gather_candidates(length, state);
    excess_.clear();
    for (const Prefix& candidate : candidates_) {
      if (is_dominated(candidate, kept)) continue;
      (kept.size() < width_ ? kept : excess_).push_back(candidate);
    }
    if (excess_.size() == 1 && width_ > 0) {
      kept.push_back(excess_.back());
      excess_.clear();
    }
    for (Prefix& prefix : kept) prefix.quadratic = scaled_copy(prefix.quadratic, 1);
    if (!excess_.empty()) kept.push_back(under_all(excess_));
  }

  // Finds the lower bounds on what can follow a cell, cheapest first; false if nothing can.
  bool gather_suffixes(int64_t length, int state) {
    suffixes_.clear();
    if (!opposite_) return true;
    for (const auto [next, cost] : terms_.arcs_from(state)) {
      for (Prefix suffix : opposite_->cell(terms_.frames() - length, next)) {
        suffix.constant += cost;
        suffix.minimum += cost;
        suffixes_.push_back(suffix);
      }
    }
    std::ranges::sort(suffixes_, {}, &Prefix::minimum);
    return !suffixes_.empty();
  }

  // Extends every prefix that leads to a cell, and keeps those within the bound, best first.
  void gather_candidates(int64_t length, int state) {
    check_interrupt();
    size_t count = 0;
    for (const auto arc : terms_.arcs_into(state)) count += cell(length - 1, arc.state).size();
    scratch_.reserve(count * size_);
    candidates_.clear();
    for (const auto [previous, cost] : terms_.arcs_into(state)) {
      for (const Prefix& parent : cell(length - 1, previous)) {
        Prefix child =
            extended(parent, length - 1, {state, cost}, &scratch_[candidates_.size() * size_]);
        child.bound = opposite_ ? bound(child) : child.minimum;
        if (child.bound < best_.cost - kTolerance) candidates_.push_back(child);
      }
    }
    std::ranges::sort(candidates_, {}, &Prefix::bound);
  }

  double bound(const Prefix& prefix) {
    double lowest = best_.cost;
    for (const Prefix& suffix : suffixes_) {
      if (prefix.minimum + suffix.minimum >= lowest) break;
      lowest = std::min(lowest, minimum(prefix, suffix, 1, true));
    }
    return lowest;
  }

  bool is_dominated(const Prefix& prefix, const Cell& competitors) {
    if (suffixes_.empty() || std::isinf(best_.cost)) return false;
    const double room = best_.cost - suffixes_.front().minimum;
    for (const Prefix& competitor : competitors) {
      const double lead = prefix.minimum - competitor.minimum;
      if (!competitor.is_real || lead < -kTolerance) continue;
      // This 1 - a is the best choice when the two differ only in where their minima lie.
      const double rest =
          lead < kTolerance ? 0 : std::min(1.0, lead / 2 / (room - competitor.minimum));
      if (minimum(prefix, competitor, rest - 1) >= rest * room - kTolerance / terms_.frames())
        return true;
    }
    return false;
  }

  const double* scaled_copy(const double* quadratic, double scale) {
    double* const copy = arena_.take(size_);
    std::transform(quadratic, quadratic + size_, copy, [=](double x) { return scale * x; });
    return copy;
  }

  // A multiple of the first prefix, raised as far as it can be while staying under them all.
  Prefix under_all(const Cell& prefixes) {
    Prefix result = prefixes.front();
    double scale = 0, rise = std::ranges::min(prefixes, {}, &Prefix::minimum).minimum;
    for (const double trial : {0.5, 0.25, 0.125}) {
      if (width_ == 0) break;
      double lowest = kInfinity;
      for (const Prefix& p : prefixes) lowest = std::min(lowest, minimum(p, result, -trial));
      if (lowest + trial * (result.minimum + kUsualJoinCost) < rise) continue;
      scale = trial;
      rise = lowest;
      break;
    }
    result.quadratic = scaled_copy(result.quadratic, scale);
    result.constant = scale * result.constant + rise;
    result.minimum = scale * result.minimum + rise;
    result.is_real = false;
    return result;
  }

  // Costs the path that leads to `whole`, and keeps it if it is the best so far.
  void try_path(const Prefix& whole, double exit_cost) {
    std::vector<int32_t> states;
    for (const Prefix* p = &whole; p->parent; p = p->parent) states.push_back(p->state);
    std::ranges::reverse(states);
    scratch_.reserve(2 * size_);
    Prefix prefix = cell(0, terms_.states()).front();
    for (int64_t step = 0; step < terms_.frames(); ++step) {
      const auto arcs = terms_.arcs_from(prefix.state);
      const auto arc = std::ranges::find(arcs, states[step], &SearchTerms::Arc::state);
      prefix = extended(prefix, step, *arc, &scratch_[step % 2 * size_]);
    }
    if (prefix.minimum + exit_cost >= best_.cost) return;
    if (is_backward_) std::ranges::reverse(states);
    best_.states = std::move(states);
    best_.cost = prefix.minimum + exit_cost;
  }

  const SearchTerms terms_;
  const bool is_backward_;
  const int64_t work_limit_;
  SearchResult& best_;
  const Shape shape_;
  const int size_;
  size_t width_ = 0;
  const Sweep* opposite_ = nullptr;
  Buffer<double> zero_, scratch_;
  Arena arena_;
  std::vector<Cell> cells_;  // (frames + 1, states + 1)
  Cell suffixes_, candidates_, excess_;
  decltype(&baseline::extend_front) extend_front_ = VISEMIC_SELECT(extend_front);
  decltype(&baseline::joint_minimum) joint_minimum_ = VISEMIC_SELECT(joint_minimum);
};

}  // namespace

SearchResult search_states(const SearchProblem& problem) {
  const int64_t states = std::ssize(problem.allowed);
  require(problem.gap.windows.reach() <= kMaxSearchReach, "a window has more than 7 taps");
  require(std::ssize(problem.transition_costs) == (states + 2) * (states + 2),
          "the transitions must have an entry, an exit and a row for each state");
  require(problem.gap.frames > 0 && problem.gap.dimensions > 0 && states > 0, "nothing to search");
  SearchResult best{{}, kInfinity, -kInfinity, 0};
  if (problem.gap.frames > kMaxBytes / int64_t{sizeof(Cell)} / (states + 1)) return best;
  Sweep sweeps[] = {{problem, false, best}, {problem, true, best}};
  try {
    sweeps[1].run(0, nullptr);
    for (size_t turn = 0, width = 2; best.lower_bound < best.cost; ++turn, width *= 2) {
      sweeps[turn % 2].run(width, &sweeps[1 - turn % 2]);
    }
  } catch (const LimitReached&) {
    // The bounds reached so far still hold.
  }
  return best;
}

}  // namespace visemic::mlpg
