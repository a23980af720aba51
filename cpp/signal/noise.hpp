#pragma once

#include <span>

namespace visemic {

// Suppresses steady noise in mel channel powers (frames, channels), in place, as PocketSphinx's
// models expect. This is the asymmetric noise suppression, temporal masking and smoothing of gains
// of Kim and Stern's power-normalised cepstra.
void suppress_noise(std::span<double> powers, int channels);

}  // namespace visemic
