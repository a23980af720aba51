#include "signal/prediction.hpp"

#include <algorithm>
#include <cmath>

namespace visemic {

double durbin(std::span<const double> r, std::span<double> a, std::span<double> reflections) {
  double error = r[0];
  for (size_t i = 0; i < a.size(); ++i) {
    double unexplained = r[i + 1];
    for (size_t j = 0; j < i; ++j) unexplained += a[j] * r[i - j];
    const double k = std::abs(unexplained) < error ? unexplained / error : 0;
    for (size_t j = 0; 2 * j < i; ++j) {
      const double low = a[j], high = a[i - 1 - j];
      a[j] = low - k * high;
      a[i - 1 - j] = high - k * low;
    }
    a[i] = -k;
    reflections[i] = k;
    error *= 1 - k * k;
  }
  return error;
}

void prediction_cepstrum(std::span<const double> a, std::span<double> c) {
  for (size_t n = 1; n <= c.size(); ++n) {
    double sum = 0;
    for (size_t i = std::min(n - 1, a.size()); i >= 1; --i) {
      sum += static_cast<int>(n - i) * a[i - 1] * c[n - i - 1];
    }
    c[n - 1] = -(n <= a.size() ? a[n - 1] : 0) - sum * (1.0 / static_cast<int>(n));
  }
}

}  // namespace visemic
