// Splits items by yes-or-no questions for as long as that gains enough likelihood.
#pragma once

#include <span>
#include <vector>

#include "tree/item_moments.hpp"

namespace visemic {

struct Answers {
  std::span<const uint64_t> bits;   // (models, words_for(questions))
  std::span<const int32_t> models;  // of each item
  int questions;
  // Whether, as in HTS, a node's children try its other questions in the reverse of the order in
  // which they were beaten. The best so far is beaten only when a better one is tried.
  bool reorder = false;
};

struct TreeNode {
  // The node's items are order[begin] up to order[end]; those that answer yes come first.
  int begin, end;
  int question = -1;  // -1 in a leaf
  int no = -1, yes = -1;
  double gain = 0;
};

struct GrownTree {
  std::vector<TreeNode> nodes;  // the root is first
  std::vector<int32_t> order;
};

// A node takes the question of largest gain, the first tried among equally good ones, if
// the gain exceeds `threshold` and both sides have `least_occupancy`.
GrownTree grow_tree(const ItemMoments& moments, const Answers& answers, double threshold,
                    double least_occupancy);

}  // namespace visemic
