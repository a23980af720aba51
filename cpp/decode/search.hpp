// The search for the best path, with one token in each state and a vector lane for each.
#pragma once

#include <vector>

#include "decode/path_tree.hpp"
#include "decode/token_passing.hpp"

namespace visemic {

class Search : public TokenPassing {
 public:
  using TokenPassing::TokenPassing;

 protected:
  void reset() override;
  void take_frame(Pruning pruning) override;
  void cross_links() override;

  PathTree<Mark> paths_;

 private:
  double best_in(int32_t index) const override;
  void drop(int32_t index) override;
  SearchResult finish() override;

  void make_room();
  void cross(int32_t index);
  void pass_on(Departure token);
  Range slots_of(int32_t index) const;
  template <class Task>
  void for_each_token(Task&& task);

  // A token for each slot of the graph, and then spare room for one model's.
  std::vector<double> scores_;
  std::vector<int32_t> histories_;
  Buffer<Departure> departures_;
  int64_t departure_count_ = 0;
  Departure final_{};
  decltype(&baseline::step_models) step_models_ = VISEMIC_SELECT(step_models);
};

}  // namespace visemic
