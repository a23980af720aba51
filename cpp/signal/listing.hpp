// Frames as HList prints them. Every value must be finite.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace visemic {

// What follows the frame's number (if empty, the line has no number), and how many values follow.
using TableLine = std::pair<std::string, int>;

// Each value as "%e ", and `width` of them to a line.
std::string print_raw(std::span<const float> values, int64_t width);

// Each value as "%8.3f". The lines of one frame hold `width` values; frames count from `first`.
std::string print_table(std::span<const float> values, int64_t width, int64_t first,
                        std::span<const TableLine> lines);

// Whole numbers as "%7d", `items` to a line, after the index of each line's first if it is given.
std::string print_samples(std::span<const float> values, size_t items,
                          std::optional<int64_t> first);

}  // namespace visemic
