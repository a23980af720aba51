// Linear prediction, with the filter 1 / (1 + a[0] z^-1 + a[1] z^-2 + ...). Arrays have a row for
// each frame, and each lane of a vector takes a different frame.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace visemic {

struct Prediction {
  double *filters, *reflections;  // (count, order)
  double* errors;
};

VISEMIC_DECLARE_SIMD(
    // Durbin's recursion on autocorrelations r[0..order]. Once a frame is predicted exactly, as
    // silence is, its remaining coefficients are 0. Scratch: 3 order + 1 vectors.
    void durbin(const double* lags, int64_t count, int order, double* scratch, Prediction result);

    // c[n] = -a[n] - sum over i < n of (n - i) a[i] c[n - i] / n, counting from 1 to `size`.
    // Scratch: order + size vectors.
    void prediction_cepstra(const double* filters, int64_t count, int order, int size,
                            double* scratch, double* cepstra))

}  // namespace visemic
