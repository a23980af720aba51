// The text that HMGenS writes.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "support/buffer.hpp"

namespace visemic::mlpg {

struct Text {
  Buffer<uint8_t> bytes;
  int64_t size;
};

// Prints each value as " %e", on lines whose lengths go round and round `lines`.
Text print_rows(std::span<const float> values, std::span<const int> lines);

// Appends a line for each of a phone's states, and one of their sums.
void print_durations(const std::string& name, std::span<const int32_t> positions,
                     std::span<const int32_t> durations, std::span<const float> means,
                     std::string& text);

}  // namespace visemic::mlpg
