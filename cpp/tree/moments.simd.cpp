#include "tree/moments.hpp"

#include "simd/vector.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

constexpr double kLog2 = 0.6931471805599453;
constexpr double kOnePlusLog2Pi = 2.8378770664093453;

// Adds strips of `kVectors` vectors, each held in registers, and returns where it stopped.
template <int kVectors>
int add_strips(double* total, const double* const* rows, uint64_t chosen, double sign, int from,
               int width) {
  for (; from + kVectors * kDoubleLanes <= width; from += kVectors * kDoubleLanes) {
    Doubles sums[kVectors] = {};
    for (uint64_t rest = chosen; rest != 0; rest &= rest - 1) {
      const double* row = rows[__builtin_ctzll(rest)] + from;
#pragma GCC unroll 8
      for (int k = 0; k < kVectors; ++k) sums[k] += load(row + k * kDoubleLanes);
    }
#pragma GCC unroll 8
    for (int k = 0; k < kVectors; ++k) {
      double* place = total + from + k * kDoubleLanes;
      store(place, load(place) + sign * sums[k]);
    }
  }
  return from;
}

// Multiplies the variances, keeping powers of two apart, so that one logarithm serves for all.
double log_determinant(const MomentComponent& component, const double* floors, const double* a,
                       const double* b, double sign, double occupancy) {
  using Bits = uint64_t __attribute__((vector_size(kVectorBytes)));
  constexpr uint64_t kFraction = (uint64_t{1} << 52) - 1, kBias = 1023;
  const double scale = 1 / occupancy;
  Doubles product = broadcast(1.0);
  Longs powers = {};
  for (int at = component.sums; at < component.sums + component.padded; at += kDoubleLanes) {
    const int second = at + component.padded;
    const Doubles mean = (load(a + at) + sign * load(b + at)) * scale;
    const Doubles square = (load(a + second) + sign * load(b + second)) * scale;
    const Bits bits = (Bits)(product * max(square - mean * mean, load(floors + at)));
    powers += (Longs)((bits >> 52) - kBias);
    product = (Doubles)((bits & kFraction) | kBias << 52);
  }
  double fraction = 1;
  for (int lane = 0; lane < kDoubleLanes; ++lane) fraction *= product[lane];
  return __builtin_log(fraction) + kLog2 * sum_lanes(powers);
}

}  // namespace

void add_moments(double* total, const double* const* rows, uint64_t chosen, double sign,
                 int width) {
  int done = add_strips<8>(total, rows, chosen, sign, 0, width);
  done = add_strips<4>(total, rows, chosen, sign, done, width);
  add_strips<1>(total, rows, chosen, sign, done, width);
}

double moment_likelihood(const MomentLayout& layout, const double* a, const double* b,
                         double sign) {
  double total = 0;
  for (int index = 0; index < layout.count; ++index) {
    const MomentComponent& component = layout.components[index];
    const double occupancy = a[component.occupancy] + sign * b[component.occupancy];
    if (occupancy < kNoOccupancy) continue;
    const double whole = a[component.pdf_occupancy] + sign * b[component.pdf_occupancy];
    double each = -0.5 * (component.dimensions * kOnePlusLog2Pi +
                          log_determinant(component, layout.floors, a, b, sign, occupancy));
    if (occupancy < whole) each += __builtin_log(occupancy / whole);
    total += component.weight * occupancy * each;
  }
  return total;
}

}  // namespace visemic::VISEMIC_ISA
