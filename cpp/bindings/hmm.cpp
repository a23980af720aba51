#include <memory>
#include <optional>

#include "bindings/trellis.hpp"
#include "hmm/k_means.hpp"
#include "hmm/statistics.hpp"
#include "simd/dispatch.hpp"
#include "support/parallel.hpp"

namespace visemic::bindings::hmm_module {
namespace {

py::array_t<double> gconsts(py::handle models, const Array<int32_t>& gaussians, int threads) {
  const ModelSet set = view_model_set(models);
  const auto rows = view<const int32_t>(gaussians);
  std::vector<double> result(rows.size());
  {
    const Unlocked unlocked;
    parallel_ranges(std::ssize(rows), 4096, threads, [&](int64_t first, int64_t last) {
      for (int64_t i = first; i < last; ++i) {
        require(rows[i] >= 0 && rows[i] < std::ssize(set.gaussian_means), "no such Gaussian");
        result[i] = gconst(set, rows[i]);
      }
    });
  }
  return to_array(std::move(result));
}

Statistics view_statistics(py::handle object, const ModelSet& set) {
  const Statistics statistics{
      view_ragged<double>(object.attr("moments")), view<double>(object.attr("components")),
      view<double>(object.attr("states")), view<double>(object.attr("transitions")),
      view_ragged<const int32_t>(object.attr("blocks"))};
  check_matches(statistics, set);
  return statistics;
}

bool has_same_parts(const ModelSet& a, const ModelSet& b) {
  const auto width = [](const ModelSet& set) {
    return [&set](int32_t mean) { return set.means[mean].size(); };
  };
  return std::ranges::equal(a.gaussian_means, b.gaussian_means, {}, width(a), width(b)) &&
         a.pdf_weights.values.size() == b.pdf_weights.values.size() &&
         a.state_weights.size() == b.state_weights.size() &&
         a.transitions.values.size() == b.transitions.values.size();
}

// Forward-backward on batches of utterances, under models that must not change meanwhile. The sums
// are for `trained`: the same set, an adaptation of it, or with `two_models` any other.
class BatchTrellis {
 public:
  BatchTrellis(py::handle models, py::handle options, py::handle accumulators, int threads,
               float undefined, py::handle trained, bool two_models)
      : mixtures_(view_model_set(models), threads, undefined,
                  options.attr("temperature").cast<float>()),
        trained_(trained.is(models) ? mixtures_.set() : view_model_set(trained)),
        maps_(trained_),
        options_(trellis_options(options)) {
    require(std::ranges::equal(trained_.stream_widths, mixtures_.set().stream_widths) &&
                (two_models || trained.is(models) || has_same_parts(trained_, mixtures_.set())),
            "the models that are trained do not match those that align");
    if (two_models)
      second_.emplace(trained_, threads, undefined, options.attr("temperature").cast<float>());
    require(threads > 0, "threads must be positive");
    workspaces_.resize(threads);
    options_.prune_to_fit = true;
    if (accumulators.is_none()) {
      options_.sharing = Sharing::none;
    } else {
      statistics_ = view_statistics(accumulators, trained_);
    }
  }

  py::list run(const py::list& batch) {
    std::vector<Utterance> utterances;
    for (const py::handle utterance : batch) utterances.push_back(view_utterance(utterance));
    const std::vector<Utterance> summed = with_trained_frames(utterances, batch);
    posteriors_.resize(utterances.size());
    {
      const Unlocked unlocked;
      const int threads = static_cast<int>(workspaces_.size());
      parallel_for(std::ssize(utterances), threads, [&](int64_t u, int worker) {
        if (!workspaces_[worker])
          workspaces_[worker] =
              std::make_unique<Workspace>(mixtures_, second_ ? &*second_ : nullptr);
        forward_backward(utterances[u], options_, *workspaces_[worker], posteriors_[u]);
      });
      if (statistics_) accumulate(trained_, maps_, summed, posteriors_, *statistics_, threads);
    }
    py::list outcomes;
    for (const Posteriors& result : posteriors_) outcomes.append(outcome(result));
    return outcomes;
  }

 private:
  static std::vector<Utterance> with_trained_frames(std::vector<Utterance> utterances,
                                                    const py::list& batch) {
    for (size_t u = 0; u < utterances.size(); ++u) {
      const py::object given = batch[u].attr("trained_frames");
      if (given.is_none()) continue;
      const Frames frames = view_frames(given);
      const Frames aligned = std::exchange(utterances[u].frames, frames);
      require(frames.count == aligned.count && frames.width == aligned.width,
              "the frames that are trained on differ in shape from those that are aligned");
    }
    return utterances;
  }

  static py::tuple outcome(const Posteriors& result) {
    py::object duration_moments = py::none();
    if (!result.duration_moments.empty()) {
      duration_moments = py::array_t<double>({result.duration_moments.size(), size_t{3}},
                                             &result.duration_moments[0].count);
    }
    return py::make_tuple(result.is_aligned, result.is_too_large, result.log_likelihood,
                          result.frames_needed, duration_moments, result.forced_beam);
  }

  Mixtures mixtures_;
  ModelSet trained_;
  FeatureMaps maps_;
  std::optional<Mixtures> second_;
  TrellisOptions options_;
  std::optional<Statistics> statistics_;
  std::vector<std::unique_ptr<Workspace>> workspaces_;
  std::vector<Posteriors> posteriors_;
};

int64_t update(py::handle models, py::handle accumulators, py::handle streams, py::handle floors,
               bool means, bool variances, int threads) {
  const ModelSet set = view_model_set(models);
  const Statistics statistics = view_statistics(accumulators, set);
  require(statistics.blocks.size() == 0, "sums by blocks are for estimating transforms");
  const GaussianUpdate plan{view<const int32_t>(streams), view_ragged<float>(floors), means,
                            variances};
  const Unlocked unlocked;
  return update_gaussians(set, statistics, plan, threads);
}

py::array_t<int32_t> cluster(py::handle values, int count, int threads) {
  const Frames frames = view_frames(values);
  std::vector<int32_t> clusters;
  {
    const Unlocked unlocked;
    clusters = k_means(frames, count, threads);
  }
  return to_array(std::move(clusters));
}

}  // namespace

PYBIND11_MODULE(hmm, module) {
  module.def("instruction_set", &simd::instruction_set_name);
  module.def("gconsts", &gconsts);
  module.def("k_means", &cluster);
  module.def("update_gaussians", &update);
  py::class_<BatchTrellis>(module, "Trellis")
      .def(py::init<py::handle, py::handle, py::handle, int, float, py::handle, bool>(),
           py::keep_alive<1, 2>(), py::keep_alive<1, 4>(), py::keep_alive<1, 7>())
      .def("run", &BatchTrellis::run);
}

}  // namespace visemic::bindings::hmm_module
