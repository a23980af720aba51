// The closing block of a word network, as HBuild, HParse and most scripts write it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace visemic::labels {

struct Arcs {
  std::vector<int32_t> sources, targets;
  std::vector<double> scores;
};

// Reads lines of `J=n S=node E=node [l=score]`, numbered from 0. Gives no arcs if any line is
// otherwise, and leaves it to the general reader.
Arcs read_usual_arcs(std::string_view text, int32_t nodes);

}  // namespace visemic::labels
