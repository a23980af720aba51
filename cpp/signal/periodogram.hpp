// The power spectra of one vector of frames. Include only from *.simd.cpp files.
#pragma once

#include "signal/lanes.hpp"
#include "signal/spectra.hpp"

namespace visemic::VISEMIC_ISA {

// Swaps the off-diagonal blocks of kSpan x kSpan values, then does so for smaller spans.
template <int kSpan = kFloatLanes / 2, int... kLane>
inline void transpose(Floats* rows) {
  if constexpr (sizeof...(kLane) < kFloatLanes) {
    transpose<kSpan, kLane..., sizeof...(kLane)>(rows);
  } else if constexpr (kSpan > 0) {
#pragma GCC unroll 16
    for (int i = 0; i < kFloatLanes; ++i) {
      if (i & kSpan) continue;
      const Floats upper = rows[i], lower = rows[i + kSpan];
      rows[i] = Floats{(kLane & kSpan ? lower[kLane ^ kSpan] : upper[kLane])...};
      rows[i + kSpan] = Floats{(kLane & kSpan ? lower[kLane] : upper[kLane ^ kSpan])...};
    }
    transpose<kSpan / 2, kLane...>(rows);
  }
}

// Spare lanes repeat the last frame.
inline void gather_frames(const Framing& framing, int64_t first, Floats* frames) {
  const float* starts[kFloatLanes];
  for (int lane = 0; lane < kFloatLanes; ++lane) {
    starts[lane] = framing.samples + min(first + lane, framing.count - 1) * framing.shift;
  }
  int n = 0;
  for (; n + kFloatLanes <= framing.length; n += kFloatLanes) {
    Floats rows[kFloatLanes];
    for (int lane = 0; lane < kFloatLanes; ++lane) rows[lane] = load(starts[lane] + n);
    transpose(rows);
    for (int lane = 0; lane < kFloatLanes; ++lane) frames[n + lane] = rows[lane];
  }
  for (; n < framing.length; ++n) {
    for (int lane = 0; lane < kFloatLanes; ++lane) frames[n][lane] = starts[lane][n];
  }
}

struct Complex {
  Floats real, imaginary;

  Complex operator+(const Complex& z) const { return {real + z.real, imaginary + z.imaginary}; }
  Complex operator-(const Complex& z) const { return {real - z.real, imaginary - z.imaginary}; }
  // Times exp(-i angle).
  Complex turned(float cosine, float sine) const {
    return {real * cosine + imaginary * sine, imaginary * cosine - real * sine};
  }
  Floats norm() const { return real * real + imaginary * imaginary; }
};

// In place, from bit-reversed order, on fft_size / 2 points. Each pass does two radix-2 stages.
inline void fft(const Framing& framing, Complex* z) {
  const int points = framing.fft_size / 2;
  int span = 1;
  if (__builtin_ctz(points) % 2) {
    for (int i = 0; i < points; i += 2) {
      const Complex a = z[i], b = z[i + 1];
      z[i] = a + b, z[i + 1] = a - b;
    }
    span = 2;
  }
  for (; span < points; span *= 4) {
    const int step = points / span / 2;
    for (int start = 0; start < points; start += 4 * span) {
      for (int k = 0; k < span; ++k) {
        const float c1 = framing.cosines[2 * k * step], s1 = framing.sines[2 * k * step];
        const float c2 = framing.cosines[k * step], s2 = framing.sines[k * step];
        Complex* at = z + start + k;
        const Complex a = at[0], b = at[span].turned(c1, s1);
        const Complex c = at[2 * span], d = at[3 * span].turned(c1, s1);
        const Complex even = (c + d).turned(c2, s2), odd = (c - d).turned(-s2, c2);
        at[0] = (a + b) + even, at[2 * span] = (a + b) - even;
        at[span] = (a - b) + odd, at[3 * span] = (a - b) - odd;
      }
    }
  }
}

struct Energies {
  Floats raw, windowed;
};

// Leaves |DFT|^2 of bins 0 to fft_size / 2 at the start of `scratch` (2 fft_size vectors).
inline Energies periodogram(const Framing& framing, int64_t first, Floats* scratch) {
  const int length = framing.length, points = framing.fft_size / 2;
  Floats* frames = scratch;
  gather_frames(framing, first, frames);
  Floats mean{};
  if (framing.remove_mean) {
    for (int n = 0; n < length; ++n) mean += frames[n];
    mean /= static_cast<float>(length);
  }

  // Even and odd samples become the real and imaginary parts of a signal half as long.
  Floats* packed = scratch + framing.fft_size;
  const auto place = [&](int n) { return 2 * framing.reversed[n / 2] + n % 2; };
  Energies energies{};
  Floats previous = frames[0] - mean;
  for (int n = 0; n < length; ++n) {
    const Floats sample = frames[n] - mean;
    const Floats shaped = (sample - framing.preemphasis * previous) * framing.window[n];
    energies.raw += sample * sample;
    energies.windowed += shaped * shaped;
    packed[place(n)] = shaped;
    previous = sample;
  }
  for (int n = length; n < framing.fft_size; ++n) packed[place(n)] = Floats{};

  Complex* z = reinterpret_cast<Complex*>(packed);
  fft(framing, z);
  for (int k = 0; k <= points / 2; ++k) {
    const Complex a = z[k], b = z[(points - k) & (points - 1)];
    const Complex even{a.real + b.real, a.imaginary - b.imaginary};
    const Complex odd = Complex{a.imaginary + b.imaginary, b.real - a.real}.turned(
        framing.cosines[k], framing.sines[k]);
    scratch[k] = 0.25f * (even + odd).norm();
    scratch[points - k] = 0.25f * (even - odd).norm();
  }
  return energies;
}

inline Floats square_root(Floats x) {
  for (int lane = 0; lane < kFloatLanes; ++lane) x[lane] = __builtin_sqrtf(x[lane]);
  return x;
}

}  // namespace visemic::VISEMIC_ISA
