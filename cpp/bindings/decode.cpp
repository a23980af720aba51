#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include <cmath>
#include <memory>
#include <mutex>

#include "bindings/arrays.hpp"
#include "decode/expansion.hpp"
#include "decode/lattice_search.hpp"
#include "decode/paths.hpp"
#include "decode/search.hpp"
#include "support/parallel.hpp"

namespace visemic::bindings::decode_module {
namespace {

PyObject* empty_loop_type;

class Decoder;

struct Graph {
  const Decoder* owner;
  SearchGraph graph;
  int64_t entries;  // how many pronunciations the decoder had then
};

py::tuple columns(Spans&& spans) {
  return py::make_tuple(to_array(std::move(spans.ids)), to_array(std::move(spans.starts)),
                        to_array(std::move(spans.ends)), to_array(std::move(spans.scores)),
                        to_array(std::move(spans.bounds)));
}

py::tuple columns(Paths&& paths) {
  return py::make_tuple(to_array(std::move(paths.link_scores)), columns(std::move(paths.words)),
                        columns(std::move(paths.models)), columns(std::move(paths.states)));
}

py::tuple columns(WordLattice&& lattice) {
  Paths arcs;
  for (const auto& visits : lattice.visits) arcs.add(visits);
  return py::make_tuple(to_array(std::move(lattice.entries)), to_array(std::move(lattice.frames)),
                        to_array(std::move(lattice.sources)), to_array(std::move(lattice.targets)),
                        to_array(std::move(lattice.acoustic_scores)),
                        to_array(std::move(lattice.link_scores)), columns(std::move(arcs)));
}

// An utterance that has no path is given an empty one.
py::tuple described(std::vector<SearchResult>&& results) {
  py::list outcomes;
  py::dict lattices;
  Paths paths;
  for (SearchResult& result : results) {
    if (!result.found) result.paths.assign(1, {});
    for (const auto& visits : result.paths) paths.add(visits);
    if (result.found && !result.lattice.entries.empty())
      lattices[py::int_(outcomes.size())] = columns(std::move(result.lattice));
    outcomes.append(py::make_tuple(result.found, result.finished, result.score, result.beam,
                                   result.active_models, result.fewest_frames,
                                   result.paths.size()));
  }
  return py::make_tuple(outcomes, columns(std::move(paths)), lattices);
}

SearchOptions search_options(py::handle settings, bool models, bool states) {
  const py::object beams = settings.attr("beams"), more = settings.attr("alternatives");
  const auto number = [&](const char* name) { return beams.attr(name).cast<double>(); };
  const Alternatives alternatives{more.attr("tokens").cast<int>(),
                                  more.attr("hypotheses").cast<int>(),
                                  more.attr("lattice").cast<bool>(),
                                  {}};
  require(alternatives.tokens >= 0 && alternatives.hypotheses > 0, "too few alternatives");
  return {{number("width"), number("word_width"), beams.attr("most_models").cast<int32_t>()},
          number("step"),
          number("limit"),
          settings.attr("partial").cast<bool>(),
          models || states,
          states,
          alternatives};
}

// For each node, the first of its entries and the end of them.
using Pronunciations = std::vector<std::pair<int, int>>;

WordGraph unlinked(const Pronunciations& pronunciations) {
  WordGraph words;
  for (const auto& [begin, end] : pronunciations) words.pronunciations.push_back({begin, end});
  words.pronunciations.push_back(WordGraph::kNull);
  words.arcs.resize(words.pronunciations.size());
  return words;
}

class Decoder {
 public:
  Decoder(py::handle models, float undefined, int threads)
      : set_(view_model_set(models)), mixtures_(set_, threads, undefined), threads_(threads) {
    require(threads > 0, "at least one thread is needed");
    const auto& matrices = set_.transitions;
    for (int64_t row = 0; row < matrices.size(); ++row) {
      const int size = static_cast<int>(std::sqrt(matrices[row].size()));
      require(size > 2, "a transition matrix has no emitting state");
      topologies_.emplace_back(matrices[row], size - 2);
    }
  }

  // From now on, scores with an adaptation of the models. Graphs stay valid.
  void adapt(const py::object& models) {
    const ModelSet set = view_model_set(models);
    require(std::ranges::equal(set.state_pdfs, set_.state_pdfs), "these are other models");
    {
      const Unlocked unlocked;
      const std::lock_guard lock(busy_);
      searches_.clear();
      mixtures_ = Mixtures(set, threads_, mixtures_.undefined());
    }
    adapted_ = models;
  }

  void cross_words(decltype(Vocabulary::model_of) model_of, std::vector<bool> shares_ends) {
    vocabulary_.shares_ends = std::move(shares_ends);
    vocabulary_.crosses_words = true;
    vocabulary_.model_of = std::move(model_of);
  }

  void add_entry(std::vector<int32_t> contexts, std::vector<int32_t> before,
                 std::vector<int32_t> inside, std::vector<int32_t> after, double score) {
    require(vocabulary_.crosses_words || contexts.empty(), "contexts do not cross words");
    vocabulary_.entries.push_back(
        {std::move(contexts), std::move(before), std::move(inside), std::move(after), score});
  }

  Graph sentence(const Pronunciations& pronunciations) const {
    WordGraph words = unlinked(pronunciations);
    for (int32_t node = 0; node < std::ssize(pronunciations); ++node)
      words.arcs[node].push_back({node + 1, 0});
    return graph(words);
  }

  Graph network(const Pronunciations& pronunciations, const Array<int32_t>& sources,
                const Array<int32_t>& targets, const Array<double>& scores, int32_t start,
                int32_t end) const {
    require(sources.size() == targets.size() && sources.size() == scores.size(),
            "each arc needs two nodes and a score");
    WordGraph words = unlinked(pronunciations);
    words.start = start;
    for (int64_t i = 0; i < sources.size(); ++i)
      words.arcs.at(sources.data()[i]).push_back({targets.data()[i], scores.data()[i]});
    words.arcs.at(end).push_back({static_cast<int32_t>(pronunciations.size()), 0});
    return graph(words);
  }

  py::tuple decode(const std::vector<const Graph*>& graphs, const std::vector<Array<float>>& arrays,
                   py::handle settings, bool models, bool states, const Array<int32_t>& words) {
    require(graphs.size() == arrays.size(), "each utterance needs a graph");
    SearchOptions options = search_options(settings, models, states);
    const bool alternatives = options.alternatives.tokens > 0;
    options.alternatives.words = {words.data(), static_cast<size_t>(words.size())};
    std::vector<Frames> frames;
    for (size_t i = 0; i < arrays.size(); ++i) {
      require(graphs[i] && graphs[i]->owner == this, "the graph was made for another decoder");
      require(!alternatives || graphs[i]->entries <= words.size(), "each entry needs a word");
      require(arrays[i].ndim() == 2, "frames must have shape (frames, width)");
      frames.push_back(
          {arrays[i].data(), arrays[i].shape(0), static_cast<int>(arrays[i].shape(1))});
    }
    std::vector<SearchResult> results(frames.size());
    {
      const Unlocked unlocked;
      const std::lock_guard lock(busy_);
      if (std::exchange(keeps_alternatives_, alternatives) != alternatives) searches_.clear();
      while (searches_.size() < std::min<size_t>(threads_, frames.size()))
        searches_.push_back(new_search());
      parallel_for(std::ssize(frames), threads_, [&](int64_t i, int worker) {
        results[i] = searches_[worker]->run(graphs[i]->graph, frames[i], options);
      });
    }
    return described(std::move(results));
  }

 private:
  std::unique_ptr<TokenPassing> new_search() const {
    if (keeps_alternatives_) return std::make_unique<LatticeSearch>(mixtures_);
    return std::make_unique<Search>(mixtures_);
  }

  // Keeps the GIL, so that no other thread adds entries meanwhile.
  Graph graph(const WordGraph& words) const {
    const Watch watch(run_signal_handlers);
    return {this, {expand(words, vocabulary_), set_, topologies_}, std::ssize(vocabulary_.entries)};
  }

  Vocabulary vocabulary_;
  ModelSet set_;
  py::object adapted_;
  Mixtures mixtures_;
  int threads_;
  std::vector<Topology> topologies_;
  std::vector<std::unique_ptr<TokenPassing>> searches_;
  bool keeps_alternatives_ = false;
  std::mutex busy_;
};

}  // namespace

PYBIND11_MODULE(decode, module) {
  empty_loop_type = py::exception<EmptyLoop>(module, "EmptyLoopError").release().ptr();
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const EmptyLoop& loop) {
      PyErr_SetObject(empty_loop_type, py::int_(loop.entry).ptr());
    }
  });
  py::class_<Graph>(module, "Graph")
      .def_property_readonly("nodes", [](const Graph& self) { return self.graph.nodes.size(); })
      .def_property_readonly("links", [](const Graph& self) { return self.graph.links.size(); });
  py::class_<Decoder>(module, "Decoder")
      .def(py::init<py::handle, float, int>(), py::keep_alive<1, 2>())
      .def("adapt", &Decoder::adapt)
      .def("cross_words", &Decoder::cross_words)
      .def("add_entry", &Decoder::add_entry)
      .def("sentence", &Decoder::sentence, py::keep_alive<0, 1>())
      .def("network", &Decoder::network, py::keep_alive<0, 1>())
      .def("decode", &Decoder::decode);
}

}  // namespace visemic::bindings::decode_module
