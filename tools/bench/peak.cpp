// Gaussian scoring on one core, beside a loop of nothing but multiply-adds. Run by peak.sh.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

#include "hmm/scoring.simd.hpp"
#include "simd/vector.hpp"
#include "support/buffer.hpp"

using namespace visemic;
using namespace visemic::VISEMIC_ISA;

// The best of many short runs, since a shared processor is seldom left alone for long.
template <class Work>
double calls_a_second(int calls, Work&& work) {
  double best = 0;
  for (int run = 0; run < 40; ++run) {
    const auto start = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::max(best, calls / taken.count());
  }
  return best;
}

// Multiply-adds a second, counting each lane, with enough independent sums to fill every pipe.
double peak() {
  constexpr int kSums = 12, kSteps = 50'000;
  volatile float opaque = 0.5f;
  const auto spin = [&] {
    const Floats factor = broadcast(opaque);
    Floats sums[kSums];
    for (Floats& sum : sums) sum = broadcast(opaque);
    for (int step = 0; step < kSteps; ++step) {
      for (Floats& sum : sums) sum = sum * factor + factor;
    }
    Floats total = {};
    for (const Floats sum : sums) total += sum;
    opaque = total[0] / kSums / 2;
  };
  return calls_a_second(1, spin) * kSums * kSteps * kFloatLanes;
}

Buffer<float> random_values(size_t count) {
  Buffer<float> values(count);
  std::minstd_rand draw;
  std::generate_n(values.data(), count, [&] { return std::uniform_real_distribution()(draw); });
  return values;
}

// A diagonal term, (x - mean)^2 / variance, takes two multiply-adds; a full one takes one.
void report(int width, int mixtures, bool full, double limit) {
  constexpr int kStates = 100;
  constexpr Range kAll{0, kBlockFrames};
  const int terms = full ? width * (width + 1) / 2 : width;
  const auto values = random_values(kStates * mixtures * (terms + width));
  const auto block = random_values(width * kBlockFrames);
  const Buffer<float> scratch(width * kBlockFrames), rows((mixtures + 1) * kBlockFrames);
  std::vector<Component> components;
  for (int c = 0; c < kStates * mixtures; ++c) {
    components.push_back({&values[c * (terms + width)], 0, 0, width, c, c, full});
  }
  const StreamRows stream{block.data(), nullptr, scratch.data()};
  const auto rate = [&](bool mixed) {
    const auto score_states = [&] {
      for (int state = 0; state < kStates; ++state) {
        score_components(&components[state * mixtures], mixtures, stream, kAll, rows.data());
        if (mixed) log_sum_rows(rows.data(), mixtures, kAll, &rows[mixtures * kBlockFrames]);
      }
    };
    const int each = kStates * mixtures * terms * kBlockFrames;
    return calls_a_second(1 + 10'000'000 / each, score_states) * each;
  };
  const double alone = rate(false), most = limit / (full ? 1 : 2);
  std::printf("| %d, %s | %d | %.1f | %.0f%% | %.1f |\n", width, full ? "full" : "diagonal",
              mixtures, alone / 1e9, 100 * alone / most, (mixtures > 1 ? rate(true) : alone) / 1e9);
}

int main() {
  const double limit = peak();
  std::printf("%.1f billion multiply-adds a second at most\n\n", limit / 1e9);
  std::puts("| dimensions | mixtures | billion terms a second | of the peak | with the sums |");
  std::puts("| --- | --- | --- | --- | --- |");
  report(1, 1, false, limit);
  report(13, 8, false, limit);
  report(39, 1, false, limit);
  report(39, 32, false, limit);
  report(75, 8, false, limit);
  report(200, 1, false, limit);
  report(39, 1, true, limit);
}
