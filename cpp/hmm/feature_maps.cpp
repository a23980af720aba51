#include "hmm/feature_maps.hpp"

#include <cmath>

namespace visemic {
namespace {

std::vector<Range> bands_of(const float* columns, int width) {
  const auto is_zero = [&](int64_t i, int64_t j) {
    return columns[i * width + j] == 0 && columns[j * width + i] == 0;
  };
  std::vector<Range> bands(width);
  for (int i = 0, end = 0; i < width; ++i) {
    int last = width - 1;
    while (last > i && is_zero(i, last)) --last;
    for (; end <= last; ++end) bands[end].begin = i;
    bands[i].end = end;
  }
  return bands;
}

}  // namespace

FeatureMaps::FeatureMaps(const ModelSet& set) {
  for (int64_t map = 0; map < set.feature_maps.size(); ++map) {
    const auto values = set.feature_maps[map].subspan(1);
    const int width = static_cast<int>(std::sqrt(values.size()));
    const float* const columns = values.data() + width;
    bands_.push_back(bands_of(columns, width));
    maps_.push_back({values.data(), columns, bands_.back().data(), width});
  }
}

}  // namespace visemic
