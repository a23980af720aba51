#include <pybind11/stl.h>

#include <cmath>
#include <deque>
#include <mutex>

#include "bindings/arrays.hpp"
#include "hmm/search.hpp"
#include "support/parallel.hpp"

namespace visemic::bindings {
namespace {

PyObject* empty_loop_type;

class Decoder;

struct Graph {
  const Decoder* owner;
  SearchGraph graph;
};

py::tuple described(const SearchResult& result) {
  py::list visits(result.found ? result.visits.size() : 0);
  for (size_t i = 0; i < visits.size(); ++i) {
    const Visit& visit = result.visits[i];
    visits[i] = py::make_tuple(visit.node, visit.state, visit.start, visit.end, visit.score,
                               visit.link_score);
  }
  return py::make_tuple(result.found, result.finished, visits, result.score, result.beam,
                        result.active_models, result.fewest_frames);
}

class Decoder {
 public:
  Decoder(py::handle models, float undefined, int threads)
      : mixtures_(view_model_set(models), threads, undefined), threads_(threads) {
    require(threads > 0, "at least one thread is needed");
    const auto& matrices = mixtures_.set().transitions;
    for (int64_t row = 0; row < matrices.size(); ++row) {
      const int size = static_cast<int>(std::sqrt(matrices[row].size()));
      require(size > 2, "a transition matrix has no emitting state");
      topologies_.emplace_back(matrices[row], size - 2);
    }
  }

  Graph graph(std::vector<int32_t> models, std::vector<double> scores, std::vector<int32_t> sources,
              std::vector<int32_t> targets, std::vector<double> link_scores) const {
    const GraphPlan plan{std::move(models), std::move(scores), std::move(sources),
                         std::move(targets), std::move(link_scores)};
    try {
      return {this, {plan, mixtures_.set(), topologies_}};
    } catch (const EmptyLoop& loop) {
      PyErr_SetObject(empty_loop_type, py::int_(loop.node).ptr());
      throw py::error_already_set();
    }
  }

  py::list decode(const std::vector<const Graph*>& graphs, const std::vector<Array<float>>& arrays,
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
    py::list outcomes;
    for (const SearchResult& result : results) outcomes.append(described(result));
    return outcomes;
  }

 private:
  Mixtures mixtures_;
  int threads_;
  std::vector<Topology> topologies_;
  std::deque<Search> searches_;
  std::mutex busy_;
};

}  // namespace

PYBIND11_MODULE(decode, module) {
  empty_loop_type = py::exception<EmptyLoop>(module, "EmptyLoopError").release().ptr();
  py::class_<Graph>(module, "Graph");
  py::class_<Decoder>(module, "Decoder")
      .def(py::init<py::handle, float, int>(), py::keep_alive<1, 2>())
      .def("graph", &Decoder::graph, py::keep_alive<0, 1>())
      .def("decode", &Decoder::decode);
}

}  // namespace visemic::bindings
