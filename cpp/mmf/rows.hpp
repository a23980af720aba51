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

// For each chosen row, a positive definite matrix, writes the diagonal of its inverse as a row of
// `out`, which has `size` columns.
void inverse_diagonals(Ragged<const float> matrices, std::span<const int32_t> chosen, int size,
                       std::span<float> out, int threads);

}  // namespace visemic::mmf
