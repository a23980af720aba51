#include "tree/clustering.hpp"

#include <algorithm>
#include <queue>

#include "support/interrupt.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

struct Leaf {
  std::vector<int> nodes;  // several after merging
  std::vector<double> sums;
  double likelihood;
};

// The order in which taking the largest gain first, and then the earliest leaf, splits the nodes.
std::vector<int> splitting_order(const std::vector<TreeNode>& nodes) {
  const auto later = [&](int a, int b) {
    return std::pair(nodes[a].gain, nodes[b].begin) < std::pair(nodes[b].gain, nodes[a].begin);
  };
  std::priority_queue<int, std::vector<int>, decltype(later)> waiting(later);
  std::vector<int> order;
  if (nodes[0].question >= 0) waiting.push(0);
  while (!waiting.empty()) {
    order.push_back(waiting.top());
    waiting.pop();
    for (const int child : {nodes[order.back()].yes, nodes[order.back()].no}) {
      if (nodes[child].question >= 0) waiting.push(child);
    }
  }
  return order;
}

// The list is walked from its start when merging, and numbered from its end.
std::vector<int> leaf_list(const std::vector<TreeNode>& nodes, const std::vector<int>& splits,
                           bool leaves_by_age) {
  if (splits.empty()) return {0};
  std::vector<int> list;
  for (const int split : splits) {
    for (const int child : {nodes[split].yes, nodes[split].no}) {
      if (nodes[child].question < 0) list.push_back(child);
    }
  }
  if (leaves_by_age) {
    std::ranges::reverse(list);
  } else {
    std::ranges::sort(list, {}, [&](int node) { return nodes[node].begin; });
  }
  return list;
}

Leaf pooled(const ItemMoments& moments, const GrownTree& tree, int node) {
  std::vector<double> sums(moments.width());
  for (int at = tree.nodes[node].begin; at < tree.nodes[node].end; ++at) {
    moments.add(sums.data(), moments.row(tree.order[at]));
  }
  const double likelihood = moments.likelihood(sums.data());
  return {{node}, std::move(sums), likelihood};
}

// Each leaf absorbs at most one later leaf: the one that loses least.
void merge(const ItemMoments& moments, std::vector<Leaf>& leaves, double threshold) {
  for (auto leaf = leaves.begin(); leaf != leaves.end(); ++leaf) {
    check_interrupt();
    auto best = leaves.end();
    double least = threshold;
    for (auto other = leaf + 1; other != leaves.end(); ++other) {
      const double loss = leaf->likelihood + other->likelihood -
                          moments.likelihood(leaf->sums.data(), other->sums.data(), 1);
      if (loss < least) least = loss, best = other;
    }
    if (best == leaves.end()) continue;
    moments.add(leaf->sums.data(), best->sums.data());
    leaf->nodes.push_back(best->nodes[0]);
    leaves.erase(best);
  }
}

}  // namespace

Clusters cluster(const ModelSet& set, const TreeItems& items, const Answers& answers,
                 const ClusterRules& rules) {
  require(answers.models.size() == items.totals.size(), "each item needs a model");
  const ItemMoments moments(set, items);
  const GrownTree tree = grow_tree(moments, answers, rules.threshold, rules.least_occupancy);
  const std::vector<int> splits = splitting_order(tree.nodes);
  std::vector<Leaf> leaves;
  for (const int node : leaf_list(tree.nodes, splits, rules.leaves_by_age)) {
    leaves.push_back(pooled(moments, tree, node));
  }
  if (rules.merge) merge(moments, leaves, rules.threshold);
  std::ranges::reverse(leaves);

  Clusters result{{}, std::vector<int32_t>(tree.order.size()), {}};
  std::vector<int32_t> numbers(tree.nodes.size());
  for (int leaf = 0; leaf < std::ssize(leaves); ++leaf) {
    moments.append_gaussians(leaves[leaf].sums.data(), result.gaussians);
    for (const int node : leaves[leaf].nodes) {
      numbers[node] = leaf + 1;
      for (int at = tree.nodes[node].begin; at < tree.nodes[node].end; ++at) {
        result.leaves[tree.order[at]] = leaf + 1;
      }
    }
  }
  for (int split = 0; split < std::ssize(splits); ++split) numbers[splits[split]] = -split;
  for (const int split : splits) {
    const TreeNode& node = tree.nodes[split];
    result.splits.insert(result.splits.end(), {node.question, numbers[node.no], numbers[node.yes]});
  }
  return result;
}

}  // namespace visemic
