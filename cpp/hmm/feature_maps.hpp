#pragma once

#include <vector>

#include "hmm/feature_maps.simd.hpp"
#include "hmm/model_set.hpp"

namespace visemic {

// ModelSet::feature_maps in the form that is applied.
class FeatureMaps {
 public:
  explicit FeatureMaps(const ModelSet& set);

  int64_t size() const { return std::ssize(maps_); }
  FeatureMap operator[](int32_t map) const { return maps_[map]; }

 private:
  std::vector<std::vector<Range>> bands_;
  std::vector<FeatureMap> maps_;
};

}  // namespace visemic
