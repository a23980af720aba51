// Tables of numbers: frames as HList and HMGenS print them, points files and duration files.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "text/printer.hpp"

namespace visemic {

// The functions that write at `out` return the end of their text. They need finite values, and
// this many bytes for each value and line.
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

// Each time as "%.5f", then its row of `values` as ",%.6g", then a newline.
void print_frames(std::span<const double> times, std::span<const double> values, Printer& out);

// A line for each of a phone's states, and one of their sums.
void print_durations(const std::string& name, std::span<const int32_t> positions,
                     std::span<const int32_t> durations, std::span<const float> means,
                     Printer& out);

}  // namespace visemic
