// The search for lattices and N-best lists. A state keeps its few best tokens that come from
// different words. At a word's end they become arcs of the lattice, and only the best goes on.
#pragma once

#include <optional>
#include <vector>

#include "decode/first_pass.hpp"
#include "decode/path_tree.hpp"
#include "decode/token_passing.hpp"

namespace visemic {

class LatticeSearch final : public TokenPassing {
 public:
  explicit LatticeSearch(const Mixtures& mixtures)
      : TokenPassing(mixtures), first_pass_(mixtures) {}

  SearchResult run(const SearchGraph& graph, Frames frames, const SearchOptions& options) override;

 private:
  struct Token {
    double score;
    double links;  // the part of the score that links have added since the last word ended
    int32_t history;
    int32_t word;  // the node where the last word ended
  };

  // The tokens of one slot, the best first.
  struct TokenSet {
    Token* tokens;
    int32_t& count;

    std::span<Token> all() const { return {tokens, static_cast<size_t>(count)}; }
    double best() const { return count ? tokens[0].score : kImpossible; }
  };

  // A word's end has a run of these, one for each arc. Histories point to the last and best.
  struct ArcMark : Mark {
    float links;
    bool ends_word, follows_rival;
  };

  void reset() override;
  void take_frame(Pruning pruning) override;
  void cross_links() override;
  double best_in(int32_t index) const override;
  void drop(int32_t index) override;
  SearchResult finish() override;

  TokenSet slot(int32_t number) { return {&tokens_[int64_t{number} * capacity_], counts_[number]}; }
  template <class Task>
  void for_each_token(Task&& task);
  void make_room();
  void start_scheduled_models();
  void end_scheduled_models();
  void merge(TokenSet into, std::span<const Token> from, double added, double links);
  double step_model(int32_t index);
  double step_in_place(int32_t index);
  void mark_entries(TokenSet set, int32_t index, int32_t state);
  double best_exit(int32_t index);
  void leave_model(int32_t index);
  void cross(int32_t index);
  int32_t end_word(TokenSet set, int32_t index);
  void pass_on(TokenSet set, int32_t index);
  Mark mark_at(int32_t history) const { return history == kNone ? kOrigin : Mark(paths_[history]); }
  int32_t word_before(int32_t history) const;
  std::vector<int32_t> gather_arcs(WordLattice& lattice) const;
  std::vector<Visit> visits_of(int32_t arc) const;

  FirstPass first_pass_;
  std::optional<Schedule> schedule_;  // what is left of it
  std::vector<uint8_t> is_closed_;    // the models that no token may enter now
  int32_t capacity_ = 0;
  // A node has a slot for its entry and one for each state. Spare ones follow the last node's.
  std::vector<int32_t> first_slots_, counts_;
  Buffer<Token> tokens_, beaten_;  // the second is merge's room for one set
  std::vector<Departure> departures_;
  PathTree<ArcMark> paths_;
  int64_t marks_in_a_frame_ = 0;
  int32_t final_ = kNone;
};

}  // namespace visemic
