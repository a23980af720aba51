#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "bindings/names.hpp"
#include "support/parallel.hpp"
#include "tree/bits.hpp"
#include "tree/clustering.hpp"
#include "tree/linkage.hpp"
#include "tree/name_index.hpp"

namespace visemic::bindings::tree_module {
namespace {

py::array_t<uint64_t> match(const NameIndex& index, const py::iterable& given, int threads) {
  const auto patterns = encoded_all(given);
  py::array_t<uint64_t> result({std::ssize(patterns), py::ssize_t(index.words())});
  const auto bits = view<uint64_t>(result);
  const Unlocked unlocked;
  parallel_ranges(std::ssize(patterns), 16, threads, [&](int64_t begin, int64_t end) {
    for (int64_t k = begin; k < end; ++k) {
      index.match(patterns[k], bits.subspan(k * index.words(), index.words()));
    }
  });
  return result;
}

py::array_t<uint64_t> transposed(const Array<uint64_t>& matrix) {
  require(matrix.ndim() == 2, "expected a matrix");
  const auto from = matrix.unchecked<2>();
  const py::ssize_t rows = from.shape(0), words = from.shape(1);
  py::array_t<uint64_t> result({words * kWordBits, py::ssize_t(words_for(rows))});
  auto to = result.mutable_unchecked<2>();
  for (py::ssize_t first = 0; first < rows; first += kWordBits) {
    for (py::ssize_t word = 0; word < words; ++word) {
      uint64_t square[kWordBits] = {};
      for (int i = 0; i < kWordBits && first + i < rows; ++i) square[i] = from(first + i, word);
      transpose(square);
      for (int i = 0; i < kWordBits; ++i) to(word * kWordBits + i, first / kWordBits) = square[i];
    }
  }
  return result;
}

struct Task {
  TreeItems items;
  Answers answers;
  ClusterRules rules;
};

Task view_task(py::handle task, std::span<const uint64_t> bits, int questions) {
  const auto doubles = [&](const char* name) { return view<const double>(task.attr(name)); };
  return {{view<const int32_t>(task.attr("pdfs")), doubles("occupancies"), doubles("totals"),
           doubles("weights"), view_ragged<const int32_t>(task.attr("dimensions")),
           view_ragged<const double>(task.attr("floors"))},
          {bits, view<const int32_t>(task.attr("models")), questions,
           task.attr("reorder_questions").cast<bool>()},
          {task.attr("threshold").cast<double>(), task.attr("least_occupancy").cast<double>(),
           task.attr("merge").cast<bool>(), task.attr("leaves_by_age").cast<bool>()}};
}

py::list cluster_all(py::handle models, const py::list& given, const Array<uint64_t>& answers,
                     int questions, int threads) {
  const ModelSet set = view_model_set(models);
  std::vector<Task> tasks;
  for (const auto task : given) {
    tasks.push_back(view_task(task, view<const uint64_t>(answers), questions));
  }
  std::vector<Clusters> trees(tasks.size());
  {
    const Unlocked unlocked;
    parallel_for(std::ssize(tasks), threads, [&](int64_t k, int) {
      trees[k] = cluster(set, tasks[k].items, tasks[k].answers, tasks[k].rules);
    });
  }
  py::list result;
  for (Clusters& tree : trees) {
    result.append(py::make_tuple(to_array(std::move(tree.splits)), to_array(std::move(tree.leaves)),
                                 to_array(std::move(tree.gaussians))));
  }
  return result;
}

py::array_t<int32_t> link(py::handle distances, const Array<double>& occupancies, double threshold,
                          int groups, double least_occupancy) {
  const auto matrix = view<float>(distances);
  const auto counts = view<const double>(occupancies);
  std::vector<int32_t> representatives;
  {
    const Unlocked unlocked;
    representatives = link_furthest(matrix, counts, {threshold, groups, least_occupancy});
  }
  return to_array(std::move(representatives));
}

void add_distances(const Array<float>& means, const Array<float>& variances, float scale,
                   py::handle distances, int threads) {
  require(means.ndim() == 2, "expected a matrix");
  const auto centres = view<const float>(means), diagonals = view<const float>(variances);
  const auto matrix = view<float>(distances);
  const int64_t items = means.shape(1);
  const Unlocked unlocked;
  add_gaussian_distances(centres, diagonals, items, scale, matrix, threads);
}

}  // namespace

PYBIND11_MODULE(tree, module) {
  py::class_<NameIndex>(module, "NameIndex")
      .def(py::init([](const py::iterable& names) {
        return std::make_unique<NameIndex>(encoded_all(names));
      }))
      .def("match", &match);
  module.def("transposed", &transposed);
  module.def("cluster", &cluster_all);
  module.def("link_furthest", &link);
  module.def("add_gaussian_distances", &add_distances);
}

}  // namespace visemic::bindings::tree_module
