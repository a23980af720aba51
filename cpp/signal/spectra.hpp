// Short-time spectral analysis. Each lane of a vector holds a different frame, so every step is
// the scalar algorithm and no frame's result depends on its neighbours.
#pragma once

#include <cstdint>

#include "simd/dispatch.hpp"

namespace visemic {

// Frames are handed out in multiples of this, and `scratch` is aligned to as many floats.
constexpr int kWidestLanes = 16;

// Frame t is samples[t * shift] onwards, `length` long; it is padded with zeros to `fft_size`.
struct Framing {
  const float* samples;
  int64_t count;  // of frames
  int64_t shift;
  const float* window;
  int length;
  int fft_size;
  const float* cosines;  // of 2 pi k / fft_size, for k up to fft_size / 2
  const float* sines;
  const int* reversed;  // k with its bits reversed, for k under fft_size / 2
  bool remove_mean;
  float preemphasis;
};

// channels[t][r] = sum over bins k of weights[r][k] * spectrum[t][k]
struct Filterbank {
  const float* weights;  // (rows, fft_size / 2 + 1)
  const int* first;      // each row is zero outside [first, end)
  const int* end;
  int rows;
  bool power;       // else the spectrum is of magnitudes
  bool raw_energy;  // else energy is taken after pre-emphasis and the window
  // The outputs are the channels, after whichever of these two steps apply.
  bool logarithmic;        // log(max(channel, 1))
  const float* transform;  // (width, rows), or null
  int width;               // of the outputs
};

// With b[k] the warped frequency of bin k, and K bins:
struct MelCepstrumBasis {
  const float* synthesis;  // (K, size): -2 cos(m b[k])
  const float* fit;        // (size, K): from log power to the least-squares coefficients
  const float* moments;    // (2 size - 1, K): the share of bin k in the mean, times cos(m b[k])
  const float* flat;       // (size): the moments of a constant 1
  int size;
  float floor;  // added to the periodogram
};

VISEMIC_DECLARE_SIMD(
    // For frames [begin, end). Scratch: 2 fft_size + rows + width + 2 vectors.
    void filter_spectra(const Framing& framing, const Filterbank& bank, int64_t begin, int64_t end,
                        float* scratch, float* outputs, float* energies);

    // For frames [begin, end). Scratch: 2 fft_size + size (size + 5) + 2 vectors.
    void mel_cepstra(const Framing& framing, const MelCepstrumBasis& basis, int64_t begin,
                     int64_t end, float* scratch, float* coefficients))

}  // namespace visemic
