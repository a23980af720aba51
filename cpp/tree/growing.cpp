// Whether a node splits does not depend on the rest of the tree, so nodes are grown depth first.
// Only the smaller child's statistics are summed; the larger child's are what remains of the
// parent's. A question that is useless in a node is useless below it, and is dropped.
#include "tree/growing.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

#include "support/interrupt.hpp"
#include "support/require.hpp"
#include "tree/bits.hpp"

namespace visemic {
namespace {

// A gain of less than this for each frame is rounding.
constexpr double kNoGain = 1e-9;

// Stands for all the questions that divide a node alike.
struct Candidate {
  int question;
  int row;               // in Table::sums
  uint64_t fingerprint;  // the sum of a random number for each item that answers yes
};

struct Question {
  int number;
  int candidate;  // in Table::candidates
};

// A node's statistics: in all (row 0), and for the items that answer yes to each candidate.
struct Table {
  std::vector<Candidate> candidates;
  std::vector<Question> questions;  // in the order in which they are tried
  uint64_t fingerprint = 0;
  Buffer<double> sums;
};

class Grower {
 public:
  Grower(const ItemMoments& moments, const Answers& answers, double threshold, double least)
      : moments_(moments),
        answers_(answers),
        words_(words_for(answers.questions)),
        threshold_(threshold),
        least_(std::max(least, kNoOccupancy)),
        masks_(words_ * kWordBits) {}

  GrownTree grow() && {
    const int count = answers_.models.size();
    marks_.resize(count);
    std::ranges::generate(marks_, std::mt19937_64());
    tree_.order.resize(count);
    std::iota(tree_.order.begin(), tree_.order.end(), 0);
    tree_.nodes.push_back({0, count});
    Table all;
    for (int question = 0; question < answers_.questions; ++question) {
      all.candidates.push_back({question, 0, 0});
      all.questions.push_back({question, question});
    }
    grow_from(0, tabulate(tree_.nodes[0], all));
    return std::move(tree_);
  }

 private:
  double* row(Table& table, int index) const {
    return &table.sums[int64_t{index} * moments_.width()];
  }
  const uint64_t* answers_of(int item) const {
    return answers_.bits.data() + answers_.models[item] * words_;
  }

  // Recurses into the smaller child only, so the depth is at most log2(items).
  void grow_from(int node, Table table) {
    while (split(node, table)) {
      int smaller = tree_.nodes[node].yes, larger = tree_.nodes[node].no;
      const auto size = [&](int of) { return tree_.nodes[of].end - tree_.nodes[of].begin; };
      if (size(smaller) > size(larger)) std::swap(smaller, larger);
      Table part = tabulate(tree_.nodes[smaller], table);
      subtract(table, part);
      grow_from(smaller, std::move(part));
      node = larger;
    }
  }

  Table tabulate(const TreeNode& node, const Table& parent) {
    const auto& candidates = parent.candidates;
    const size_t size = (candidates.size() + 1) * moments_.width();
    Table table{{}, parent.questions, 0, Buffer<double>(size)};
    std::fill_n(table.sums.data(), size, 0.0);
    table.candidates.reserve(candidates.size());
    for (const Candidate& candidate : candidates) {
      table.candidates.push_back({candidate.question, int(table.candidates.size()) + 1, 0});
    }
    for (int first = node.begin; first < node.end; first += kWordBits) {
      add_block(table,
                std::span(tree_.order).subspan(first, std::min(kWordBits, node.end - first)));
    }
    return table;
  }

  // Sets bit i of masks_[question] to the answer of items[i].
  void find_masks(std::span<const int32_t> items) {
    std::ranges::fill(masks_, 0);
    for (size_t i = 0; i < items.size(); ++i) {
      const uint64_t* bits = answers_of(items[i]);
      for (int64_t word = 0; word < words_; ++word) masks_[word * kWordBits + i] = bits[word];
    }
    for (int64_t word = 0; word < words_; ++word) transpose(&masks_[word * kWordBits]);
  }

  void add_block(Table& table, std::span<const int32_t> items) {
    check_interrupt();
    find_masks(items);
    const double* rows[kWordBits];
    uint64_t marks[kWordBits], all_marks = 0;
    for (size_t i = 0; i < items.size(); ++i) {
      rows[i] = moments_.row(items[i]);
      all_marks += marks[i] = marks_[items[i]];
    }
    const uint64_t all = ~uint64_t{0} >> (kWordBits - items.size());
    block_.assign(moments_.width(), 0);
    moments_.add(block_.data(), rows, all, 1);
    moments_.add(row(table, 0), block_.data());
    table.fingerprint += all_marks;
    for (Candidate& candidate : table.candidates) {
      uint64_t chosen = masks_[candidate.question];
      int sign = 1;
      if (2 * std::popcount(chosen) > std::ssize(items) + 1) {  // fewer to take away than to add
        moments_.add(row(table, candidate.row), block_.data());
        candidate.fingerprint += all_marks;
        chosen ^= all;
        sign = -1;
      }
      if (chosen != 0) moments_.add(row(table, candidate.row), rows, chosen, sign);
      for_each_bit(chosen, [&](int i) { candidate.fingerprint += sign * marks[i]; });
    }
  }

  void subtract(Table& table, Table& part) const {
    moments_.add(row(table, 0), row(part, 0), -1);
    table.fingerprint -= part.fingerprint;
    for (size_t k = 0; k < table.candidates.size(); ++k) {
      if (part.candidates[k].fingerprint == 0) continue;
      moments_.add(row(table, table.candidates[k].row), row(part, part.candidates[k].row), -1);
      table.candidates[k].fingerprint -= part.candidates[k].fingerprint;
    }
  }

  // Drops questions that leave a side too small, and joins candidates that divide the node alike.
  void prune(Table& table) {
    // HTK sums occupancies in single precision, where 19.999999 frames are 20.
    const double occupancy = row(table, 0)[0], least = least_ * (1 - 1e-7);
    const auto key_of = [&](const Candidate& candidate) {
      return std::min(candidate.fingerprint, table.fingerprint - candidate.fingerprint);
    };
    auto& candidates = table.candidates;
    seen_.assign(std::bit_ceil(2 * candidates.size() + 1), -1);
    const size_t wrap = seen_.size() - 1;
    int kept = 0;
    std::vector<int> moved(candidates.size(), -1);
    for (size_t k = 0; k < candidates.size(); ++k) {
      const Candidate candidate = candidates[k];
      const uint64_t key = key_of(candidate);
      if (key == 0) continue;
      const double yes = row(table, candidate.row)[0];
      if (yes < least || occupancy - yes < least) continue;
      size_t slot = key & wrap;
      while (seen_[slot] >= 0 && key_of(candidates[seen_[slot]]) != key) slot = (slot + 1) & wrap;
      if (seen_[slot] < 0) candidates[seen_[slot] = kept++] = candidate;
      moved[k] = seen_[slot];
    }
    candidates.resize(kept);
    for (Question& question : table.questions) question.candidate = moved[question.candidate];
    std::erase_if(table.questions, [](Question question) { return question.candidate < 0; });
  }

  // Gives the node its best question, and leaves the others in their order for its children.
  void choose(TreeNode& node, Table& table) const {
    const double* total = row(table, 0);
    const double whole = moments_.likelihood(total), rounding = kNoGain * total[0];
    std::vector<double> gains;
    for (const Candidate& candidate : table.candidates) {
      const double* yes = row(table, candidate.row);
      gains.push_back(moments_.likelihood(yes) + moments_.likelihood(total, yes, -1) - whole);
    }
    Question best{-1, -1};
    std::vector<Question> beaten;
    for (Question question : table.questions) {
      if (gains[question.candidate] > node.gain + rounding) {
        node.gain = gains[question.candidate];
        std::swap(best, question);
      }
      if (question.number >= 0) beaten.push_back(question);
    }
    if (answers_.reorder) table.questions.assign(beaten.rbegin(), beaten.rend());
    if (node.gain > threshold_ + rounding) node.question = best.number;
  }

  bool split(int index, Table& table) {
    prune(table);
    TreeNode node = tree_.nodes[index];
    choose(node, table);
    if (node.question < 0) return false;
    const auto items = tree_.order.begin();
    const auto says_yes = [&](int item) { return bit_at(answers_of(item), node.question); };
    const int middle =
        std::stable_partition(items + node.begin, items + node.end, says_yes) - items;
    node.yes = tree_.nodes.size();
    node.no = node.yes + 1;
    tree_.nodes[index] = node;
    tree_.nodes.push_back({node.begin, middle});
    tree_.nodes.push_back({middle, node.end});
    return true;
  }

  const ItemMoments& moments_;
  const Answers& answers_;
  const int64_t words_;
  const double threshold_, least_;
  GrownTree tree_;
  std::vector<uint64_t> marks_, masks_;
  std::vector<int> seen_;
  std::vector<double> block_;
};

}  // namespace

GrownTree grow_tree(const ItemMoments& moments, const Answers& answers, double threshold,
                    double least_occupancy) {
  require(answers.questions >= 0, "the number of questions is negative");
  for (const int32_t model : answers.models) {
    require(model >= 0 && (model + 1) * words_for(answers.questions) <= std::ssize(answers.bits),
            "an item has no answers");
  }
  return Grower(moments, answers, threshold, least_occupancy).grow();
}

}  // namespace visemic
