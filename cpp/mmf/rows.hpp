// What cloning and splitting do to the rows of a model set's pools of numbers.
#pragma once

#include <cstdint>
#include <span>

#include "support/ragged.hpp"

namespace visemic::mmf {

// Writes the chosen rows end to end in `out`, which they must fill.
void copy_rows(Ragged<const float> source, std::span<const int32_t> chosen, std::span<float> out,
               int threads);

// Adds each chosen row, times its own scale, to what `copy_rows` would overwrite.
void add_rows(Ragged<const float> source, std::span<const int32_t> chosen,
              std::span<const float> scales, std::span<float> out, int threads);

// The slots of one mixture. A dead one has an infinite penalty.
struct Components {
  std::span<int32_t> gaussians;
  std::span<double> weights, penalties;
  std::span<float> steps;  // how far each mean must move
  std::span<bool> halved;
};

// Fills dead slots until `wanted` are live, each time by halving the component whose weight less
// its penalty is greatest.
void halve_components(Components mixture, int64_t wanted);

// For each chosen row, a positive definite matrix, writes the diagonal of its inverse as a row of
// `out`, which has `size` columns.
void inverse_diagonals(Ragged<const float> matrices, std::span<const int32_t> chosen, int size,
                       std::span<float> out, int threads);

}  // namespace visemic::mmf
