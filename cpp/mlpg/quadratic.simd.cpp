#include "mlpg/quadratic.simd.hpp"

#include "simd/vector.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

// A frame that nothing constrains yet has a pivot of zero, give or take this much. The search
// scales its dimensions so that a constrained one has at least 1.
constexpr double kNoise = 1e-11;

template <int kFrames>
struct Quadratic {
  Doubles matrix[kFrames][kFrames], right[kFrames];

  // Minimises over frame k, and returns twice the fall in the constant.
  Doubles eliminate(int k) {
    const Doubles inverse = 1 / max(matrix[k][k], broadcast(kNoise));
    for (int i = k + 1; i < kFrames; ++i) {
      const Doubles multiple = matrix[k][i] * inverse;
      right[i] -= multiple * right[k];
      for (int j = i; j < kFrames; ++j) matrix[i][j] -= multiple * matrix[k][j];
    }
    return right[k] * right[k] * inverse;
  }
};

template <int kFrames>
double extend(int lanes, const double* front, const double* term, double* result) {
  constexpr int n = kFrames;
  Doubles fall = {};
  for (int lane = 0; lane < lanes; lane += kDoubleLanes) {
    const auto row = [&](auto* values, int index) { return values + index * lanes + lane; };
    Quadratic<n + 1> sum;
    for (int i = 0; i <= n; ++i) {
      sum.right[i] = load(row(term, (n + 1) * (n + 1) + i));
      if (i < n) sum.right[i] += load(row(front, n * n + i));
      for (int j = i; j <= n; ++j) {
        sum.matrix[i][j] = load(row(term, i * (n + 1) + j));
        if (j < n) sum.matrix[i][j] += load(row(front, i * n + j));
      }
    }
    fall += sum.eliminate(0);
    for (int i = 0; i < n; ++i) {
      store(row(result, n * n + i), sum.right[i + 1]);
      for (int j = 0; j < n; ++j) {
        store(row(result, i * n + j), j < i ? Doubles{} : sum.matrix[i + 1][j + 1]);
      }
    }
  }
  return -sum_lanes(fall) / 2;
}

template <int kFrames, bool kMirror>
double minimum(int lanes, const double* first, const double* second, double scale) {
  constexpr int n = kFrames;
  Doubles fall = {}, lowest = {};
  for (int lane = 0; lane < lanes; lane += kDoubleLanes) {
    const auto mixed = [&](int index, int mirrored) {
      return load(first + index * lanes + lane) +
             scale * load(second + (kMirror ? mirrored : index) * lanes + lane);
    };
    Quadratic<n> sum;
    for (int i = 0; i < n; ++i) {
      sum.right[i] = mixed(n * n + i, n * n + n - 1 - i);
      for (int j = i; j < n; ++j) sum.matrix[i][j] = mixed(i * n + j, (n - 1 - j) * n + n - 1 - i);
    }
    for (int k = 0; k < n; ++k) {
      lowest = min(lowest, sum.matrix[k][k]);
      fall += sum.eliminate(k);
    }
  }
  return max_lane(-lowest) > kNoise && scale < 0 ? -__builtin_inf() : -sum_lanes(fall) / 2;
}

}  // namespace

double extend_front(mlpg::Shape shape, const double* front, const double* term, double* result) {
  constexpr decltype(&extend<2>) kVersions[mlpg::kMaxSearchReach] = {extend<2>, extend<4>,
                                                                     extend<6>};
  return kVersions[shape.frames / 2 - 1](shape.lanes, front, term, result);
}

double joint_minimum(mlpg::Shape shape, const double* first, const double* second, double scale,
                     bool mirror) {
  static constexpr decltype(&minimum<2, false>) kVersions[mlpg::kMaxSearchReach][2] = {
      {minimum<2, false>, minimum<2, true>},
      {minimum<4, false>, minimum<4, true>},
      {minimum<6, false>, minimum<6, true>}};
  return kVersions[shape.frames / 2 - 1][mirror](shape.lanes, first, second, scale);
}

}  // namespace visemic::VISEMIC_ISA
