#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include <cmath>
#include <deque>
#include <mutex>

#include "bindings/arrays.hpp"
#include "decode/expansion.hpp"
#include "decode/paths.hpp"
#include "decode/search.hpp"
#include "support/parallel.hpp"

namespace visemic::bindings {
namespace {

PyObject* empty_loop_type;

class Decoder;

struct Graph {
  const Decoder* owner;
  SearchGraph graph;
};

py::tuple columns(Spans&& spans) {
  return py::make_tuple(to_array(std::move(spans.ids)), to_array(std::move(spans.starts)),
                        to_array(std::move(spans.ends)), to_array(std::move(spans.scores)),
                        to_array(std::move(spans.bounds)));
}

py::tuple described(const std::vector<SearchResult>& results) {
  py::list outcomes;
  Paths paths;
  for (const SearchResult& result : results) {
    paths.add(std::span(result.visits).first(result.found ? result.visits.size() : 0));
    outcomes.append(py::make_tuple(result.found, result.finished, result.score, result.beam,
                                   result.active_models, result.fewest_frames));
  }
  return py::make_tuple(outcomes, to_array(std::move(paths.link_scores)),
                        columns(std::move(paths.words)), columns(std::move(paths.models)),
                        columns(std::move(paths.states)));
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

  void cross_words(decltype(Vocabulary::model_of) model_of) {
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
                   py::handle beams, bool states, bool partial) {
    require(graphs.size() == arrays.size(), "each utterance needs a graph");
    const auto number = [&](const char* name) { return beams.attr(name).cast<double>(); };
    const Pruning pruning{number("width"), number("word_width"),
                          beams.attr("most_models").cast<int32_t>()};
    const SearchOptions options{pruning, number("step"), number("limit"), states, partial};
    std::vector<Frames> frames;
    for (size_t i = 0; i < arrays.size(); ++i) {
      require(graphs[i] && graphs[i]->owner == this, "the graph was made for another decoder");
      require(arrays[i].ndim() == 2, "frames must have shape (frames, width)");
      frames.push_back(
          {arrays[i].data(), arrays[i].shape(0), static_cast<int>(arrays[i].shape(1))});
    }
    std::vector<SearchResult> results(frames.size());
    {
      const Unlocked unlocked;
      const std::lock_guard lock(busy_);
      while (searches_.size() < std::min<size_t>(threads_, frames.size()))
        searches_.emplace_back(mixtures_);
      parallel_for(std::ssize(frames), threads_, [&](int64_t i, int worker) {
        results[i] = searches_[worker].run(graphs[i]->graph, frames[i], options);
      });
    }
    return described(results);
  }

 private:
  // Keeps the GIL, so that no other thread adds entries meanwhile.
  Graph graph(const WordGraph& words) const {
    const Watch watch(run_signal_handlers);
    return {this, {expand(words, vocabulary_), set_, topologies_}};
  }

  Vocabulary vocabulary_;
  ModelSet set_;
  py::object adapted_;
  Mixtures mixtures_;
  int threads_;
  std::vector<Topology> topologies_;
  std::deque<Search> searches_;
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

}  // namespace visemic::bindings
