// The best paths of many utterances, as the columns of visemic.hmm.paths.Paths.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "decode/token_passing.hpp"

namespace visemic {

struct Spans {
  std::vector<int32_t> ids, starts, ends;
  std::vector<double> scores;
  std::vector<int64_t> bounds{0};  // the first row of each span of the level above

  void add(int32_t id, int32_t start, int32_t end, double score) {
    ids.push_back(id);
    starts.push_back(start);
    ends.push_back(end);
    scores.push_back(score);
  }
  void close() { bounds.push_back(std::ssize(ids)); }
};

struct Paths {
  Spans words, models, states;
  std::vector<double> link_scores;  // of the links to each word and within it

  // Adds an utterance, as far as the end of its last word.
  void add(std::span<const Visit> visits) {
    while (!visits.empty() && visits.back().model != GraphPlan::kWordEnd)
      visits = visits.first(visits.size() - 1);
    double total = 0, links = 0;
    int32_t start = 0;
    for (const Visit& visit : visits) {
      if (visit.state != kNone) {
        states.add(visit.state, visit.start, visit.end, visit.score);
        continue;
      }
      total += visit.score + visit.link_score;
      links += visit.link_score;
      if (visit.model >= 0) {
        models.add(visit.model, visit.start, visit.end, visit.score);
        states.close();
      } else if (visit.model == GraphPlan::kWordEnd) {
        words.add(visit.entry, std::exchange(start, visit.end), visit.end, std::exchange(total, 0));
        link_scores.push_back(std::exchange(links, 0));
        models.close();
      }
    }
    words.close();
  }
};

}  // namespace visemic
