#include "signal/periodogram.hpp"
#include "simd/math.hpp"

namespace visemic::VISEMIC_ISA {
namespace {

// Four sums, so that no product waits for the one before.
Floats weighted_sum(const float* weights, const Floats* spectrum, int k, int end) {
  Floats sums[4] = {};
  for (; k + 4 <= end; k += 4) {
    for (int i = 0; i < 4; ++i) sums[i] += weights[k + i] * spectrum[k + i];
  }
  for (; k < end; ++k) sums[0] += weights[k] * spectrum[k];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// An overflow stays infinite or NaN, so that the caller can report it.
Floats floored_log(Floats x) { return x <= __FLT_MAX__ ? log(max(x, 1.0f + Floats{})) : x; }

}  // namespace

void filter_spectra(const Framing& framing, const Filterbank& bank, int64_t begin, int64_t end,
                    float* scratch, float* outputs, float* energies) {
  const int bins = framing.fft_size / 2 + 1;
  Floats* spectrum = reinterpret_cast<Floats*>(scratch);
  Floats* channels = spectrum + 2 * framing.fft_size;
  Floats* transformed = channels + bank.rows;
  for (int64_t first = begin; first < end; first += kFloatLanes) {
    const Energies energy = periodogram(framing, first, spectrum);
    if (!bank.power) {
      for (int k = 0; k < bins; ++k) spectrum[k] = square_root(spectrum[k]);
    }
    for (int row = 0; row < bank.rows; ++row) {
      channels[row] = weighted_sum(bank.weights + static_cast<int64_t>(row) * bins, spectrum,
                                   bank.first[row], bank.end[row]);
    }
    for (int row = 0; bank.logarithmic && row < bank.rows; ++row) {
      channels[row] = floored_log(channels[row]);
    }
    for (int i = 0; bank.transform && i < bank.width; ++i) {
      transformed[i] = weighted_sum(bank.transform + i * bank.rows, channels, 0, bank.rows);
    }
    lanes_to_rows(bank.transform ? transformed : channels, bank.width, first, end, outputs);
    lanes_to_rows(bank.raw_energy ? &energy.raw : &energy.windowed, 1, first, end, energies);
  }
}

}  // namespace visemic::VISEMIC_ISA
