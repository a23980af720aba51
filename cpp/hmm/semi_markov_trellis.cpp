// Forward-backward with explicit state durations. For a node entered at frame t,
//
//   beta(t) = log sum over d of exp(score(d) + outputs of t + 1 .. t + d - 1 + leave(t + d - 1))
//
// where leave(u) is the log probability of everything after the node's last frame u. Subtracting
// the node's running sum of outputs from leave(u) gives a value that serves every t.
#include <algorithm>
#include <utility>

#include "hmm/trellis.hpp"

namespace visemic {
namespace {

// Pairs of node and frame that one utterance may keep, at about 30 bytes each.
constexpr int64_t kMaxCells = 16'000'000;
// A duration this far below a shorter one can never matter: the duration score is concave, so the
// gap only widens as both grow.
constexpr double kHopeless = 20;
// An output this low bars the frame; adding it to a running sum would swamp the other terms.
constexpr float kBarred = -1e10f;
constexpr double kNegligible = 1e-10;

struct TooLarge {};

// One node's history. Cell i is frame `last - i`, since the backward pass appends.
struct Column {
  int64_t last = kNone;
  int size = 0;
  double outputs = 0;           // summed over the frames passed so far
  int open = 0;                 // the newest cells, at which a visit may still end
  std::vector<double> ends;     // leave - outputs
  std::vector<int32_t> spans;   // `open` as it was at each cell
  std::vector<float> choices;   // for each cell, the share of each diagonal on leaving
  std::vector<double> endings;  // the posterior of a visit ending at each cell

  int cell(int64_t frame) const { return static_cast<int>(last - frame); }
};

class SemiMarkovTrellis final : public Trellis {
 public:
  explicit SemiMarkovTrellis(const Pass& pass)
      : Trellis(pass),
        columns_(chain.nodes()),
        choices_(chain.start_row()),
        terms_(frames_ + Chain::kPadding),
        leaving_(chain, 0),
        inside_(chain, 0) {}

 private:
  bool go_back() override {
    Range kept;
    for (int64_t frame = frames_ - 1; frame >= 0; --frame) {
      const Range candidates = band.candidates(frame, kept, beam);
      const Range tried = chain.nodes_of(candidates);
      backward_.cross_arcs(frame, tried, choices_.data());
      double* const beta = backward_.beta();
      for (int node = tried.begin; node < tried.end; ++node) {
        append_cell(node, frame, beta[node]);
        beta[node] = sum_durations(node);
      }
      kept = band.survivors(frame, candidates, beta, beam);
      if (kept.empty()) return false;
      const Range nodes = chain.nodes_of(kept);
      const float* outputs = backward_.emit(frame, nodes);
      for (int node = tried.begin; node < tried.end; ++node) {
        if (node >= nodes.begin && node < nodes.end && outputs[node] > kBarred) {
          columns_[node].outputs += outputs[node];
        } else {
          columns_[node].open = 0;
        }
      }
    }
    return true;
  }

  void append_cell(int node, int64_t frame, double leave) {
    Column& column = columns_[node];
    if (column.last == kNone) column.last = frame;
    const int cell = column.cell(frame);
    if (cell != column.size) column.open = 0;
    if (cell + Chain::kPadding >= std::ssize(column.ends)) grow(column, cell);
    column.size = cell + 1;
    column.ends[cell] = leave - column.outputs;
    for (int k = 0; k < chain.diagonals(); ++k) {
      column.choices[cell * chain.diagonals() + k] = choices_[k * chain.stride() + node];
    }
    if (column.open > 0 || leave > kLogImpossible) {
      const double longest = std::max(1.0, utterance.durations[node].longest);
      column.open = static_cast<int>(std::min(column.open + 1.0, longest));
    }
    column.spans[cell] = column.open;
  }

  void grow(Column& column, int cell) {
    const int64_t size = std::min<int64_t>(2 * cell + 128, column.last + 1) + Chain::kPadding + 1;
    cells_ += size - std::ssize(column.ends);
    if (cells_ > kMaxCells) throw TooLarge();
    column.ends.resize(size, kLogZero);
    column.spans.resize(size);
    column.choices.resize(size * chain.diagonals());
  }

  // Fills terms_ for the visits that start at `cell`, longest first, and returns the largest.
  double score_durations(int node, int cell) {
    const Column& column = columns_[node];
    const int count = column.spans[cell];
    return score_durations_(&column.ends[cell + 1 - count], count, utterance.durations[node],
                            terms_.data());
  }

  double sum_durations(int node) {
    Column& column = columns_[node];
    const int count = column.open;
    if (count == 0) return kLogZero;
    const double best = score_durations(node, column.size - 1);
    const double floor = options.best_only ? best : best - kHopeless;
    for (int i = 0; i < count && terms_[i] < floor; ++i) --column.open;
    if (best < kLogImpossible) return kLogZero;
    if (options.best_only) return best + column.outputs;
    const auto sum = static_cast<float>(exponentiate_(terms_.data(), count, best));
    return best + column.outputs + std::log(sum);
  }

  void go_forward(NodeValues entering, Posteriors& result) override {
    const auto sharing =
        options.sharing == Sharing::posterior ? Sharing::tempered : options.sharing;
    RunWriter runs = run_writer(sharing, result);
    result.duration_moments.resize(chain.nodes());
    Range nodes = chain.nodes_of(band.possible(0));
    for (int64_t frame = 0; frame < frames_; ++frame) {
      for (int node = nodes.begin; node < nodes.end; ++node) {
        const double mass = std::exchange(entering[node], 0);
        if (mass > kNegligible) enter(node, frame, mass, result.duration_moments[node]);
      }
      while (!nodes.empty() && inside_[nodes.begin] < kNegligible) ++nodes.begin;
      while (!nodes.empty() && inside_[nodes.end - 1] < kNegligible) --nodes.end;
      runs.record(frame, nodes, inside_.data());
      for (int node = nodes.begin; node < nodes.end; ++node) leave(node, frame);
      if (frame + 1 == frames_) break;
      step_forward_(arcs_from(chain, nodes), choices_.data(), leaving_.data(), counts_.data(),
                    entering.data());
      nodes =
          Range{nodes.begin - chain.reach(), nodes.end + chain.reach()}.within({0, chain.nodes()});
    }
    std::copy(leaving_.data() + nodes.begin, leaving_.data() + nodes.end,
              &counts_[chain.finish_row() + nodes.begin]);
  }

  // Divides the posterior of entering a node among the frames at which the visit may end.
  void enter(int node, int64_t frame, double mass, DurationMoments& moments) {
    Column& column = columns_[node];
    const int cell = column.cell(frame), count = column.spans[cell];
    const double best = score_durations(node, cell);
    double sum = 1;
    if (options.best_only) {
      const auto chosen = std::find(terms_.begin(), terms_.begin() + count, best);
      std::fill_n(terms_.begin(), count, 0);
      *chosen = 1;
    } else {
      sum = exponentiate_(terms_.data(), count, best);
    }
    column.endings.resize(column.size);
    const double scale = mass / sum;
    for (int i = 0; i < count; ++i) {
      const double posterior = terms_[i] * scale, length = count - i;
      column.endings[cell + 1 - count + i] += posterior;
      moments.frames += posterior * length;
      moments.squares += posterior * length * length;
    }
    moments.count += mass;
    inside_[node] += mass;
  }

  void leave(int node, int64_t frame) {
    const Column& column = columns_[node];
    const int cell = column.cell(frame);
    leaving_[node] = cell >= 0 && cell < std::ssize(column.endings) ? column.endings[cell] : 0;
    inside_[node] -= leaving_[node];
    for (int k = 0; k < chain.diagonals() && leaving_[node] > 0; ++k) {
      choices_[k * chain.stride() + node] = column.choices[cell * chain.diagonals() + k];
    }
  }

  std::vector<Column> columns_;
  int64_t cells_ = 0;
  std::vector<float> choices_;  // of the current frame
  std::vector<double> terms_;
  NodeValues leaving_, inside_;  // posteriors at the current frame
  decltype(&baseline::score_durations) score_durations_ = VISEMIC_SELECT(score_durations);
  decltype(&baseline::exponentiate) exponentiate_ = VISEMIC_SELECT(exponentiate);
};

}  // namespace

bool run_semi_markov(const Pass& pass, Posteriors& result) {
  try {
    return SemiMarkovTrellis(pass).run(result);
  } catch (const TooLarge&) {
    result.is_too_large = true;
    return false;
  }
}

}  // namespace visemic
