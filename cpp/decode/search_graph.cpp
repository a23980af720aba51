#include "decode/search_graph.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include "hmm/chain.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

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
  for (int32_t step = 0; step < count && graph.nodes[stuck].entry == kNone; ++step)
    stuck = before[stuck];
  throw EmptyLoop(graph.nodes[stuck].entry);
}

void add_links(const GraphPlan& plan, SearchGraph& graph) {
  for (const auto& link : plan.links) ++graph.nodes[link.source].last_link;
  for (int32_t first = 0; auto& node : graph.nodes) {
    node.first_link = first;
    first += node.last_link;
    node.last_link = node.first_link;
  }
  graph.links.resize(plan.links.size());
  for (const auto& link : plan.links) {
    require(!std::isnan(link.score), "a link's score is not a number");  // it could not be sorted
    const auto& target = graph.nodes[link.target];
    graph.links[graph.nodes[link.source].last_link++] = {
        link.target, 0, static_cast<float>(link.score), target.topology != nullptr,
        takes_no_time(target)};
  }
}

void renumber(SearchGraph& graph, const std::vector<int32_t>& order) {
  std::vector<int32_t> numbers(order.size());
  std::vector<SearchGraph::Node> nodes;
  nodes.reserve(order.size());
  for (const int32_t planned : order) {
    numbers[planned] = static_cast<int32_t>(nodes.size());
    nodes.push_back(graph.nodes[planned]);
  }
  for (auto& link : graph.links) link.target = numbers[link.target];
  graph.nodes = std::move(nodes);
  graph.start = numbers[GraphPlan::kStart];
  graph.end = numbers[GraphPlan::kEnd];
}

void give_slots(SearchGraph& graph) {
  const auto slots_of = [](const auto& node) {
    return 1 + (node.topology ? node.topology->stride : 0);
  };
  for (const auto& node : graph.nodes) graph.margin = std::max(graph.margin, slots_of(node));
  int64_t next = graph.margin;
  for (auto& node : graph.nodes) {
    node.slot = static_cast<int32_t>(next);
    next += slots_of(node);
    if (next + graph.margin > INT32_MAX) throw std::bad_alloc();
    graph.states += node.topology ? node.topology->states : 0;
  }
  graph.slots = static_cast<int32_t>(next + graph.margin);
  for (auto& link : graph.links) link.slot = graph.nodes[link.target].slot;
}

}  // namespace

Topology::Topology(std::span<const float> matrix, int emitting)
    : fewest_frames(shortest_crossing(matrix, emitting + 2)) {
  constexpr int kEntry = -1;
  states = emitting;
  stride = (states + kSlotUnit - 1) / kSlotUnit * kSlotUnit;
  const auto probability = [&](int from, int to) {
    return from < kEntry || from >= states ? 0.0 : matrix[(from + 1) * (states + 2) + to + 1];
  };
  for (int offset = states; offset > -states; --offset) {
    bool is_used = offset == 0 || offset == 1;  // the vector loop counts on two
    for (int to = 0; to < states; ++to) is_used |= probability(to - offset, to) > 0;
    if (!is_used) continue;
    offsets_.push_back(offset);
    for (int to = 0; to < stride; ++to)
      arcs_.push_back(to < states ? std::log(probability(to - offset, to)) : kImpossible);
  }
  for (int from = 0; from < states; ++from) {
    // The vector loop counts on one.
    if (probability(from, states) > 0 || from == states - 1)
      exits_.push_back({from, std::log(probability(from, states))});
  }
  skip = std::log(probability(kEntry, states));
  diagonals = static_cast<int>(offsets_.size());
  exit_count = static_cast<int>(exits_.size());
  offsets = offsets_.data();
  arcs = arcs_.data();
  exits = exits_.data();
  is_usual = stride == kSlotUnit && diagonals == 2 && exit_count == 1;
}

SearchGraph::SearchGraph(const GraphPlan& plan, const ModelSet& set,
                         std::span<const Topology> topologies) {
  nodes.reserve(plan.nodes.size());
  for (const auto& node : plan.nodes) {
    require(node.model < set.model_states.size(), "no such model");
    const Topology* topology =
        node.model < 0 ? nullptr : &topologies[set.model_transitions[node.model]];
    nodes.push_back({node, topology, 0, 0, 0, false});
  }
  add_links(plan, *this);
  renumber(*this, crossing_order(*this));
  give_slots(*this);
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    std::ranges::sort(links.begin() + node->first_link, links.begin() + node->last_link,
                      std::greater<>(), &Link::score);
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
