// Frames as HList and HMGenS print them. Every value must be finite. Each function returns the end
// of its text, and needs kRoomForValue bytes for each value and kRoomForLine for each line.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace visemic {

constexpr int kRoomForValue = 48, kRoomForLine = 48, kLongestSuffix = 16;

// What follows the frame's number (if empty, the line has no number), and how many values follow.
using TableLine = std::pair<std::string, int>;

// Each value as " %e", or else as "%e ", on lines whose lengths go round and round `lines`.
char* print_rows(std::span<const float> values, std::span<const int> lines, bool is_indented,
                 char* out);

// Each value as "%8.3f". Each frame takes all of `lines`; frames count from `first`.
char* print_table(std::span<const float> values, int64_t first, std::span<const TableLine> lines,
                  char* out);

// Whole numbers as "%7d", `items` to a line, after the index of each line's first if it is given.
char* print_samples(std::span<const float> values, size_t items, std::optional<int64_t> first,
                    char* out);

}  // namespace visemic
