#include "decode/expansion.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <unordered_map>

#include "support/interrupt.hpp"
#include "support/require.hpp"

namespace visemic {
namespace {

using Indices = std::vector<int32_t>;
using Key = std::array<int32_t, 3>;

struct KeyHash {
  size_t operator()(Key key) const { return (key[0] * size_t{1000003} + key[1]) * 1009 + key[2]; }
};

// Returns table[key], which `make` gives the first time, and may add to the table as it does.
template <class Value, class Make>
Value remembered(std::unordered_map<Key, Value, KeyHash>& table, Key key, Make&& make) {
  const auto found = table.find(key);
  return found != table.end() ? found->second : table.emplace(key, make()).first->second;
}

// Adds to a sorted set, and returns whether it grew.
bool unite(Indices& set, std::span<const int32_t> more) {
  const size_t size = set.size();
  for (const int32_t item : more) {
    const auto place = std::ranges::lower_bound(set, item);
    if (place == set.end() || *place != item) set.insert(place, item);
  }
  return set.size() > size;
}

bool is_null(Range pronunciations) { return pronunciations.begin == kNone; }

// For each node, the sorted context phones that can come first in it, and after it.
class Contexts {
 public:
  Contexts(const WordGraph& words, const Vocabulary& vocabulary) {
    if (!vocabulary.crosses_words) return;
    const size_t count = words.pronunciations.size();
    firsts_.resize(count);
    follows_.resize(count);
    std::vector<Indices> sources(count);
    std::vector<bool> is_clear(count);  // whether a neighbour can see through it
    for (size_t node = 0; node < count; ++node) {
      is_clear[node] = is_null(words.pronunciations[node]);
      for (int pronunciation = words.pronunciations[node].begin;
           pronunciation < words.pronunciations[node].end; ++pronunciation) {
        const std::span contexts = vocabulary.entries[pronunciation].contexts;
        if (contexts.empty()) is_clear[node] = true;
        if (!contexts.empty()) unite(firsts_[node], contexts.first(1));
      }
      for (const auto arc : words.arcs[node])
        sources[arc.target].push_back(static_cast<int32_t>(node));
    }
    firsts_.back() = boundary_;
    Indices changed(count);
    std::iota(changed.begin(), changed.end(), 0);
    while (!changed.empty()) {
      check_interrupt();
      const int32_t node = changed.back();
      changed.pop_back();
      for (const int32_t source : sources[node]) {
        unite(follows_[source], firsts_[node]);
        if (is_clear[source] && unite(firsts_[source], firsts_[node])) changed.push_back(source);
      }
    }
  }

  const Indices& firsts(int32_t node) const { return firsts_.empty() ? boundary_ : firsts_[node]; }
  const Indices& follows(int32_t node) const {
    return follows_.empty() ? boundary_ : follows_[node];
  }

 private:
  const Indices boundary_{kBoundary};
  std::vector<Indices> firsts_, follows_;
};

class Expansion {
 public:
  Expansion(const WordGraph& words, const Vocabulary& vocabulary)
      : words_(words), vocabulary_(vocabulary), contexts_(words, vocabulary) {}

  GraphPlan run() && {
    const int32_t start = add_node(GraphPlan::kJunction);
    add_node(GraphPlan::kJunction);
    const WordGraph::Arc beginning[] = {{words_.start, 0}};
    open_.push_back({start, beginning, kBoundary, contexts_.firsts(words_.start)});
    while (!open_.empty()) {
      check_interrupt();
      const Open open = std::move(open_.back());
      open_.pop_back();
      link_onwards(open);
    }
    return std::move(plan_);
  }

 private:
  // A node whose links are yet to be made, with the word's arcs and the phones that meet there.
  struct Open {
    int32_t node;
    std::span<const WordGraph::Arc> arcs;
    int32_t left;
    Indices rights;
  };

  void link_onwards(const Open& open) {
    for (const auto arc : open.arcs) {
      for (const int32_t first : contexts_.firsts(arc.target)) {
        if (!std::ranges::binary_search(open.rights, first)) continue;
        const int32_t target = remembered(entrances_, {arc.target, open.left, first},
                                          [&] { return entrance(arc.target, open.left, first); });
        plan_.links.push_back({open.node, target, arc.score});
      }
    }
  }

  // Makes the entrance to a word for paths on which `left` is followed by `first`.
  int32_t entrance(int32_t word, int32_t left, int32_t first) {
    const Range pronunciations = words_.pronunciations[word];
    if (is_null(pronunciations)) {
      if (words_.arcs[word].empty()) return GraphPlan::kEnd;
      open_.push_back({add_node(GraphPlan::kJunction), words_.arcs[word], left, {first}});
      return open_.back().node;
    }
    Indices onsets;
    for (int pronunciation = pronunciations.begin; pronunciation < pronunciations.end;
         ++pronunciation) {
      const Entry& entry = vocabulary_.entries[pronunciation];
      Indices more;
      if (!entry.contexts.empty()) {
        if (entry.contexts[0] == first) more = in_context(word, pronunciation, left);
      } else if (std::ranges::binary_search(contexts_.follows(word), first)) {
        more = chain(entry.before, {word_end(word, pronunciation, left, {first})});
      }
      onsets.insert(onsets.end(), more.begin(), more.end());
    }
    return onsets.size() == 1 ? onsets[0] : chain({GraphPlan::kJunction}, onsets)[0];
  }

  Indices in_context(int32_t word, int32_t pronunciation, int32_t left) {
    const Entry& entry = vocabulary_.entries[pronunciation];
    const Indices& phones = entry.contexts;
    if (phones.size() == 1) return chain(entry.before, tails(word, pronunciation, left));
    const Indices body = remembered(bodies_, {word, pronunciation}, [&] {
      return chain(entry.inside, tails(word, pronunciation, phones[phones.size() - 2]));
    });
    Indices onset = entry.before;
    onset.push_back(model_of(left, phones[0], phones[1]));
    return remembered(onsets_, {word, pronunciation, onset.back()},
                      [&] { return chain(onset, body); });
  }

  // Makes a word's last model, and what follows it, for each model that its phone can need.
  Indices tails(int32_t word, int32_t pronunciation, int32_t left) {
    const Entry& entry = vocabulary_.entries[pronunciation];
    const int32_t phone = entry.contexts.back();
    Indices models;
    std::vector<Indices> rights;
    for (const int32_t right : contexts_.follows(word)) {
      const int32_t model = model_of(left, phone, right);
      const auto place = std::ranges::find(models, model) - models.begin();
      if (place == std::ssize(models)) models.push_back(model), rights.emplace_back();
      rights[place].push_back(right);
    }
    // As in HTK, a word of one phone ends at the same nodes whatever came before it, so that paths
    // from different words compete there for a place in a lattice.
    const bool shares_ends = entry.contexts.size() == 1 && vocabulary_.shares_ends.at(phone);
    const auto ends_before = [&](const Indices& phones) {
      if (!shares_ends) return Indices{ending(word, pronunciation, phones)};
      Indices ends;
      for (const int32_t right : phones) {
        ends.push_back(remembered(ends_, {word, pronunciation, right},
                                  [&] { return ending(word, pronunciation, {right}); }));
      }
      return ends;
    };
    const auto make = [&] {
      Indices made;
      for (size_t i = 0; i < models.size(); ++i)
        made.push_back(chain({models[i]}, ends_before(rights[i]))[0]);
      return made;
    };
    if (shares_ends || models.size() != 1) return make();
    // A word such as a silence ends at one node whatever came before, and so once in a lattice.
    return remembered(tails_, {word, pronunciation, models[0]}, make);
  }

  // Makes what follows a word's last context phone.
  int32_t ending(int32_t word, int32_t pronunciation, const Indices& rights) {
    const Entry& entry = vocabulary_.entries[pronunciation];
    return chain(entry.after, {word_end(word, pronunciation, entry.contexts.back(), rights)})[0];
  }

  int32_t word_end(int32_t word, int32_t pronunciation, int32_t left, Indices rights) {
    const int32_t end =
        add_node(GraphPlan::kWordEnd, pronunciation, vocabulary_.entries[pronunciation].score);
    open_.push_back({end, words_.arcs[word], left, std::move(rights)});
    return end;
  }

  // Makes models in a row that lead to `successors`, and returns where to enter them.
  Indices chain(const Indices& models, const Indices& successors) {
    if (models.empty()) return successors;
    const int32_t first = add_node(models[0]);
    int32_t last = first;
    for (const int32_t model : std::span(models).subspan(1))
      plan_.links.push_back({last++, add_node(model), 0});
    for (const int32_t successor : successors) plan_.links.push_back({last, successor, 0});
    return {first};
  }

  int32_t add_node(int32_t model, int32_t entry = kNone, double score = 0) {
    plan_.nodes.push_back({model, entry, score});
    return static_cast<int32_t>(plan_.nodes.size()) - 1;
  }

  int32_t model_of(int32_t left, int32_t phone, int32_t right) {
    return remembered(models_, {left, phone, right},
                      [&] { return vocabulary_.model_of(left, phone, right); });
  }

  const WordGraph& words_;
  const Vocabulary& vocabulary_;
  const Contexts contexts_;
  GraphPlan plan_;
  std::vector<Open> open_;
  std::unordered_map<Key, int32_t, KeyHash> entrances_, models_, ends_;
  std::unordered_map<Key, Indices, KeyHash> bodies_, onsets_, tails_;
};

void check(const WordGraph& words, const Vocabulary& vocabulary) {
  const auto is_node = [&](int32_t node) {
    return node >= 0 && node < std::ssize(words.pronunciations);
  };
  require(is_node(words.start) && words.arcs.size() == words.pronunciations.size(),
          "a graph needs a start");
  for (size_t node = 0; node < words.pronunciations.size(); ++node) {
    const Range pronunciations = words.pronunciations[node];
    require(is_null(pronunciations)
                ? pronunciations.empty()
                : pronunciations.begin >= 0 && pronunciations.end <= std::ssize(vocabulary.entries),
            "no such pronunciation");
    require(std::ranges::all_of(words.arcs[node], is_node, &WordGraph::Arc::target),
            "no such node");
  }
}

}  // namespace

GraphPlan expand(const WordGraph& words, const Vocabulary& vocabulary) {
  check(words, vocabulary);
  return Expansion(words, vocabulary).run();
}

}  // namespace visemic
