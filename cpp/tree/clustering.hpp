// Decision-tree clustering, with nodes and leaves numbered as HTK and HTS number them.
#pragma once

#include <vector>

#include "tree/growing.hpp"

namespace visemic {

struct ClusterRules {
  double threshold;
  double least_occupancy;
  bool merge;          // whether leaves that lose less than the threshold are joined afterwards
  bool leaves_by_age;  // whether leaves are listed by age, rather than by their place in the tree
};

struct Clusters {
  // (splits, 3): question, no, yes, in order of splitting. A branch of -n leads to split n, and
  // one of n > 0 to leaf n.
  std::vector<int32_t> splits;
  std::vector<int32_t> leaves;    // of each item, from 1
  std::vector<double> gaussians;  // for each leaf, see ItemMoments::append_gaussians
};

Clusters cluster(const ModelSet& set, const TreeItems& items, const Answers& answers,
                 const ClusterRules& rules);

}  // namespace visemic
