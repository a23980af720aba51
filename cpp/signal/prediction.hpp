// Linear prediction, with the filter 1 / (1 + a[0] z^-1 + a[1] z^-2 + ...).
#pragma once

#include <span>

namespace visemic {

// Durbin's recursion on autocorrelations r[0..order]; returns the prediction error.
// Once the signal is predicted exactly, as silence is, the remaining coefficients are 0.
double durbin(std::span<const double> r, std::span<double> a, std::span<double> reflections);

// c[n] = -a[n] - sum over i < n of (n - i) a[i] c[n - i] / n, counting from 1.
void prediction_cepstrum(std::span<const double> a, std::span<double> c);

}  // namespace visemic
