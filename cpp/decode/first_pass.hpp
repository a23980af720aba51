// A search for the best path that prepares one for a lattice. Most models that enter the beam fall
// out of it before their word ends, and so add nothing to the lattice. The best token of each state
// is enough to tell which, and costs far less than a set of tokens.
#pragma once

#include <optional>
#include <vector>

#include "decode/search.hpp"

namespace visemic {

// When each model must be searched, and how each frame was pruned.
struct Schedule {
  struct Thresholds {
    double any, word;
  };
  struct Event {
    int32_t frame, node;
  };
  std::vector<Thresholds> thresholds;
  // The first and last frames of each period in which a model is needed, the latest first.
  std::vector<Event> starts, ends;
};

class FirstPass final : public Search {
 public:
  using Search::Search;

  // Returns the schedule of the last search, unless that was too long to record.
  std::optional<Schedule> schedule() const;

 private:
  static constexpr size_t kMostExits = 1 << 22;

  // A token has left a model that has been active without a break since an earlier frame.
  struct Exit {
    int32_t node, since, frame;
  };

  void reset() override;
  void take_frame(Pruning pruning) override;
  void cross_links() override;

  std::vector<Schedule::Thresholds> thresholds_;
  std::vector<Exit> exits_;
  std::vector<uint64_t> survivors_;  // the models that held a token after the last frame
  std::vector<int32_t> active_since_;
};

}  // namespace visemic
