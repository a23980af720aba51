#include "mlpg/global_variance.simd.hpp"

#include "simd/vector.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

template <int kLags>
void subtract_lags(const double* from, mlpg::Coupling coupling, const double* values, int64_t count,
                   double* rest) {
  const int lags = kLags ? kLags : coupling.lags;
  for (int64_t t = 0; t < count; t += kDoubleLanes) {
    Doubles ahead = load(coupling.later + t) * load(values + t), behind = load(from + t);
    for (int lag = 1; lag < lags; ++lag) {
      ahead += load(coupling.later + lag * coupling.stride + t) * load(values + t + lag);
      behind -= load(coupling.earlier + lag * coupling.stride + t - lag) * load(values + t - lag);
    }
    store(rest + t, behind - ahead);
  }
}

}  // namespace

mlpg::Moments counted_moments(const double* values, const double* counted, double share,
                              int64_t count) {
  const auto mean_of = [&](auto term) {
    Doubles even = {}, odd = {};  // two sums, so that neither waits for the other
    for (int64_t t = 0; t < count; t += 2 * kDoubleLanes) {
      even += load(counted + t) * term(load(values + t));
      odd += load(counted + t + kDoubleLanes) * term(load(values + t + kDoubleLanes));
    }
    return sum_lanes(even + odd) * share;
  };
  const double mean = mean_of([](Doubles x) { return x; });
  return {mean, mean_of([=](Doubles x) { return (x - mean) * (x - mean); })};
}

void subtract_coupled(const double* from, const mlpg::Coupling& coupling, const double* values,
                      int64_t count, double* rest) {
  const auto version = coupling.lags == 3   ? subtract_lags<3>
                       : coupling.lags == 5 ? subtract_lags<5>
                                            : subtract_lags<0>;
  version(from, coupling, values, count, rest);
}

mlpg::Slope find_direction(const mlpg::Climber& climber, int64_t count, double* direction) {
  const auto [values, right, counted, diagonal, mean, weight, pull, flat, curved] = climber;
  Doubles fit = {}, squares = {}, frames = lane_numbers();
  for (int64_t t = 0; t < count; t += kDoubleLanes, frames += kDoubleLanes) {
    const Doubles rest = load(direction + t), x = load(values + t) - mean;
    fit += load(values + t) * (load(right + t) + rest);
    Doubles ascent = weight * rest - load(counted + t) * pull * x;
    if (diagonal) ascent /= weight * load(diagonal + t) + flat + curved * x * x;
    ascent = frames < static_cast<double>(count) ? ascent : Doubles{};
    squares += ascent * ascent;
    store(direction + t, ascent);
  }
  return {sum_lanes(fit), sum_lanes(squares)};
}

}  // namespace visemic::VISEMIC_ISA
