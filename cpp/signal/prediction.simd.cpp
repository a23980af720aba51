#include "signal/prediction.hpp"

#include "signal/lanes.hpp"

namespace visemic::VISEMIC_ISA {

void durbin(const double* lags, int64_t count, int order, double* scratch, Prediction result) {
  Doubles *r = reinterpret_cast<Doubles*>(scratch), *a = r + order + 1, *reflections = a + order;
  for (int64_t first = 0; first < count; first += kDoubleLanes) {
    rows_to_lanes(lags, order + 1, first, count, r);
    Doubles error = r[0];
    for (int i = 0; i < order; ++i) {
      Doubles unexplained = r[i + 1];
      for (int j = 0; j < i; ++j) unexplained += a[j] * r[i - j];
      const Doubles k = max(unexplained, -unexplained) < error ? unexplained / error : Doubles{};
      for (int j = 0; 2 * j < i; ++j) {
        const Doubles low = a[j], high = a[i - 1 - j];
        a[j] = low - k * high;
        a[i - 1 - j] = high - k * low;
      }
      a[i] = -k;
      reflections[i] = k;
      error *= 1 - k * k;
    }
    lanes_to_rows(a, order, first, count, result.filters);
    lanes_to_rows(reflections, order, first, count, result.reflections);
    lanes_to_rows(&error, 1, first, count, result.errors);
  }
}

void prediction_cepstra(const double* filters, int64_t count, int order, int size, double* scratch,
                        double* cepstra) {
  Doubles *a = reinterpret_cast<Doubles*>(scratch), *c = a + order;
  for (int64_t first = 0; first < count; first += kDoubleLanes) {
    rows_to_lanes(filters, order, first, count, a);
    for (int n = 1; n <= size; ++n) {
      Doubles sum = {};
      for (int i = min(n - 1, order); i >= 1; --i) sum += double(n - i) * a[i - 1] * c[n - i - 1];
      c[n - 1] = -(n <= order ? a[n - 1] : Doubles{}) - sum * (1.0 / n);
    }
    lanes_to_rows(c, size, first, count, cepstra);
  }
}

}  // namespace visemic::VISEMIC_ISA
