// The text that HMGenS writes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace visemic::mlpg {

// Leaves new elements uninitialised.
template <class T>
struct UnfilledAllocator : std::allocator<T> {
  void construct(T*) {}
};
using Text = std::vector<uint8_t, UnfilledAllocator<uint8_t>>;

// Prints each value as " %e", on lines whose lengths go round and round `lines`.
void print_rows(std::span<const float> values, std::span<const int> lines, Text& text);

// Appends a line for each of a phone's states, and one of their sums.
void print_durations(const std::string& name, std::span<const int32_t> positions,
                     std::span<const int32_t> durations, std::span<const float> means,
                     std::string& text);

}  // namespace visemic::mlpg
