// The nodes or the arcs of a word network or lattice, as HTK's tools and most scripts write them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace visemic::labels {

struct SlfLines {
  // For each field after the first, its value in every line, or 0. Empty if no line has it.
  std::vector<std::vector<double>> columns;
  // The values of W and d count from 1 in this list.
  std::vector<std::string_view> spellings;
};

// Reads `count` lines of fields that are named by `letters`. The first numbers the lines from 0.
// Gives nothing if any line is otherwise, and leaves it to the general reader.
std::optional<SlfLines> read_usual_lines(std::string_view text, std::string_view letters,
                                         size_t count);

}  // namespace visemic::labels
