// The rows of a points file.
#pragma once

#include <span>
#include <string>

namespace visemic::curves {

// Prints each time as "%.5f", then its row of `values` as ",%.6g", then a newline.
std::string print_frames(std::span<const double> times, std::span<const double> values);

}  // namespace visemic::curves
