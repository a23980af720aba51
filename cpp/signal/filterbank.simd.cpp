#include "signal/periodogram.hpp"

namespace visemic::VISEMIC_ISA {

void filter_spectra(const Framing& framing, const Filterbank& bank, int64_t begin, int64_t end,
                    float* scratch, float* outputs, float* energies) {
  const int bins = framing.fft_size / 2 + 1;
  Floats* spectrum = reinterpret_cast<Floats*>(scratch);
  Floats* channels = spectrum + 2 * framing.fft_size;
  for (int64_t first = begin; first < end; first += kFloatLanes) {
    const Energies energy = periodogram(framing, first, spectrum);
    if (!bank.power) {
      for (int k = 0; k < bins; ++k) spectrum[k] = square_root(spectrum[k]);
    }
    for (int row = 0; row < bank.rows; ++row) {
      const float* weights = bank.weights + static_cast<int64_t>(row) * bins;
      Floats sum{};
      for (int k = bank.first[row]; k < bank.end[row]; ++k) sum += weights[k] * spectrum[k];
      channels[row] = sum;
    }
    lanes_to_rows(channels, bank.rows, first, end, outputs);
    lanes_to_rows(bank.raw_energy ? &energy.raw : &energy.windowed, 1, first, end, energies);
  }
}

}  // namespace visemic::VISEMIC_ISA
