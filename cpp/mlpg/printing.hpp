// The text of HMGenS's duration files.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace visemic::mlpg {

// Appends a line for each of a phone's states, and one of their sums.
void print_durations(const std::string& name, std::span<const int32_t> positions,
                     std::span<const int32_t> durations, std::span<const float> means,
                     std::string& text);

}  // namespace visemic::mlpg
