// Copying the rows of a model set's pools of numbers, as cloning and splitting do.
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

}  // namespace visemic::mmf
