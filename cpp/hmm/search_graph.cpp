#include "hmm/search_graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include "support/require.hpp"

namespace visemic {
namespace {

int64_t shortest_visit(std::span<const float> matrix, int size) {
  std::vector<int64_t> steps(size, SearchGraph::kNoPath + 1);
  std::vector<int> queue{0};
  steps[0] = 0;
  for (size_t next = 0; next < queue.size(); ++next) {
    for (int from = queue[next], to = 1; to < size; ++to) {
      if (matrix[from * size + to] > 0 && steps[to] > SearchGraph::kNoPath) {
        steps[to] = steps[from] + 1;
        queue.push_back(to);
      }
    }
  }
  return steps.back() - 1;
}

void check(const GraphPlan& plan, const ModelSet& set) {
  const int64_t count = std::ssize(plan.models);
  const auto is_node = [&](int32_t node) { return node >= 0 && node < count; };
  const auto is_known = [&](int32_t model) {
    return model >= GraphPlan::kWordEnd && model < set.model_states.size();
  };
  require(count >= 2 && plan.models[0] < 0 && plan.models[1] < 0 &&
              std::ssize(plan.scores) == count && std::ranges::all_of(plan.models, is_known),
          "a graph needs a start, an end, and a model and a score for each node");
  require(plan.sources.size() == plan.targets.size() &&
              plan.sources.size() == plan.link_scores.size() &&
              std::ranges::all_of(plan.sources, is_node) &&
              std::ranges::all_of(plan.targets, is_node),
          "each link needs two nodes and a score");
}

bool takes_no_time(const SearchGraph::Node& node) {
  return !node.topology || node.topology->skip > kImpossible;
}

// Kahn's algorithm, over only the links into nodes that take no time.
std::vector<int32_t> crossing_order(const SearchGraph& graph) {
  const auto count = static_cast<int32_t>(graph.nodes.size());
  std::vector<int32_t> waiting(count), order;
  for (const auto& link : graph.links) waiting[link.target] += link.takes_no_time;
  for (int32_t node = 0; node < count; ++node) {
    if (waiting[node] == 0) order.push_back(node);
  }
  for (size_t next = 0; next < order.size(); ++next) {
    for (const auto& link : graph.links_from(graph.nodes[order[next]])) {
      if (waiting[link.target] > 0 && --waiting[link.target] == 0) order.push_back(link.target);
    }
  }
  if (std::ssize(order) == count) return order;
  // Each node that is left has a predecessor that is left, so walking back ends on a loop.
  std::vector<int32_t> before(count);
  int32_t stuck = 0;
  for (int32_t node = 0; node < count; ++node) {
    if (waiting[node] == 0) continue;
    stuck = node;
    for (const auto& link : graph.links_from(graph.nodes[node])) before[link.target] = node;
  }
  for (int32_t step = 0; step < count; ++step) stuck = before[stuck];
  for (int32_t step = 0; step < count && graph.nodes[stuck].model != GraphPlan::kWordEnd; ++step)
    stuck = before[stuck];
  throw EmptyLoop(stuck);
}

void add_links(const GraphPlan& plan, SearchGraph& graph) {
  for (const int32_t source : plan.sources) ++graph.nodes[source].last_link;
  for (int32_t first = 0; auto& node : graph.nodes) {
    node.first_link = first;
    first += node.last_link;
    node.last_link = node.first_link;
  }
  graph.links.resize(plan.sources.size());
  for (size_t i = 0; i < plan.sources.size(); ++i) {
    const auto& target = graph.nodes[plan.targets[i]];
    graph.links[graph.nodes[plan.sources[i]].last_link++] = {
        plan.targets[i], static_cast<float>(plan.link_scores[i]), target.topology != nullptr,
        takes_no_time(target)};
  }
}

void renumber(SearchGraph& graph, const std::vector<int32_t>& order) {
  std::vector<int32_t> numbers(order.size());
  std::vector<SearchGraph::Node> nodes;
  nodes.reserve(order.size());
  for (const int32_t planned : order) {
    numbers[planned] = static_cast<int32_t>(nodes.size());
    auto& node = nodes.emplace_back(graph.nodes[planned]);
    node.first_token = graph.tokens;
    graph.tokens += node.topology ? node.topology->states : 0;
  }
  for (auto& link : graph.links) link.target = numbers[link.target];
  graph.nodes = std::move(nodes);
  graph.start = numbers[0];
  graph.end = numbers[1];
}

}  // namespace

Topology::Topology(std::span<const float> matrix, int emitting)
    : states(emitting), arcs_into(emitting), fewest_frames(shortest_visit(matrix, emitting + 2)) {
  const auto score = [&](int from, int to) {
    return std::log(double{matrix[(from + 1) * (states + 2) + to + 1]});
  };
  skip = score(kEntry, states);
  bool is_chain = true;
  for (int state = 0; state < states; ++state) {
    for (int from = kEntry; from < states; ++from) {
      if (!(score(from, state) > kImpossible)) continue;
      arcs_into[state].push_back({from, score(from, state)});
      is_chain &= from == state || from == state - 1;
    }
    if (score(state, states) > kImpossible) exits.push_back({state, score(state, states)});
    chain.push_back({score(state - 1, state), score(state, state)});
  }
  if (!is_chain || exits.size() != 1 || exits[0].from != states - 1) chain.clear();
}

SearchGraph::SearchGraph(const GraphPlan& plan, const ModelSet& set,
                         std::span<const Topology> topologies) {
  check(plan, set);
  for (int32_t node = 0; const int32_t model : plan.models) {
    const Topology* topology = model < 0 ? nullptr : &topologies[set.model_transitions[model]];
    nodes.push_back({topology, plan.scores[node], model, node, 0, 0, 0, false});
    ++node;
  }
  add_links(plan, *this);
  renumber(*this, crossing_order(*this));
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    node->may_end_word =
        node->topology && std::ranges::any_of(links_from(*node), [&](Link link) {
          const Node& next = nodes[link.target];
          return next.model == GraphPlan::kWordEnd || (takes_no_time(next) && next.may_end_word);
        });
  }
}

int64_t SearchGraph::fewest_frames() const {
  using Visit = std::pair<int64_t, int32_t>;
  std::priority_queue<Visit, std::vector<Visit>, std::greater<>> queue;
  std::vector<bool> seen(nodes.size());
  for (queue.push({0, start}); !queue.empty();) {
    const auto [frames, index] = queue.top();
    queue.pop();
    if (index == end) return std::min(frames, kNoPath);
    for (const Link& link : links_from(nodes[index])) {
      // Cost belongs to the node, so the first link to reach it is the best.
      if (seen[link.target]) continue;
      seen[link.target] = true;
      const Topology* topology = nodes[link.target].topology;
      queue.push({frames + (topology ? topology->fewest_frames : 0), link.target});
    }
  }
  return kNoPath;
}

}  // namespace visemic
