#pragma once

#include <algorithm>

namespace visemic {

// From `begin` up to but excluding `end`. Vector code may use the fields, but not the functions.
struct Range {
  int begin = 0, end = 0;

  bool empty() const { return begin >= end; }
  Range within(Range other) const {
    const int first = std::max(begin, other.begin);
    return {first, std::max(first, std::min(end, other.end))};
  }
};

}  // namespace visemic
