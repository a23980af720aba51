#include <pybind11/stl.h>

#include <memory>
#include <string>

#include "bindings/trellis.hpp"
#include "bindings/windows.hpp"
#include "mlpg/generator.hpp"
#include "mlpg/timing.hpp"
#include "support/parallel.hpp"
#include "text/listings.hpp"

namespace visemic::bindings::generation_module {
namespace {

template <class T>
T field(py::handle object, const char* name) {
  return object.attr(name).cast<T>();
}

template <class T>
std::span<const T> optional_view(py::handle object) {
  return object.is_none() ? std::span<const T>() : view<const T>(object);
}

mlpg::VarianceSearch variance_search(py::handle search) {
  const auto number = [&](const char* name) { return field<double>(search, name); };
  return {field<int>(search, "iterations"),
          field<bool>(search, "newton"),
          number("hmm_weight"),
          number("gv_weight"),
          number("start_weight"),
          number("first_step"),
          number("step_increase"),
          number("step_decrease"),
          number("least_change"),
          number("least_direction")};
}

mlpg::GenerationOptions generation_options(py::handle options) {
  const int hidden = field<int>(options, "hidden");
  require(hidden >= 0 && hidden <= 2, "what is hidden must be 0, 1 or 2");
  TrellisOptions trellis = trellis_options(options.attr("trellis"));
  trellis.sharing = Sharing::tempered;  // HTS generates so from HMMs too
  return {static_cast<mlpg::Hidden>(hidden),
          field<int>(options, "iterations"),
          field<double>(options, "least_change"),
          field<double>(options, "space_threshold"),
          field<bool>(options, "keep_pdfs"),
          trellis,
          field<float>(options.attr("trellis"), "undefined"),
          variance_search(options.attr("variance_search"))};
}

mlpg::Script view_script(py::handle object) {
  mlpg::Script script{view<const int32_t>(object.attr("states")),
                      view<const int32_t>(object.attr("durations")),
                      {},
                      {},
                      optional_view<bool>(object.attr("in_variance"))};
  if (!object.attr("transcription").is_none()) {
    script.transcription = view_utterance(object.attr("transcription"));
  }
  for (const py::handle model : object.attr("variances")) {
    script.variances.push_back(optional_view<double>(model));
  }
  return script;
}

py::list to_arrays(std::vector<std::vector<float>>& rows) {
  py::list arrays;
  for (auto& values : rows) arrays.append(to_array(std::move(values)));
  return arrays;
}

class Generators {
 public:
  Generators(py::object models, py::handle outputs, py::handle options, int threads)
      : models_(models), set_(view_model_set(models)), options_(generation_options(options)) {
    require(threads > 0, "there must be a thread");
    for (const py::handle output : outputs) {
      const py::object streams = output.attr("streams");
      outputs_.emplace_back(set_, field<int>(streams, "start"), field<int>(streams, "stop"),
                            to_windows(output.attr("windows")));
    }
    if (options_.hidden != mlpg::Hidden::nothing) {
      mixtures_ = std::make_unique<Mixtures>(set_, threads, options_.undefined);
    }
    workers_.resize(threads);
    worker(0);
  }

  py::list run(const py::list& batch) {
    std::vector<mlpg::Script> scripts;
    for (const py::handle script : batch) scripts.push_back(view_script(script));
    std::vector<mlpg::Generated> results(scripts.size());
    {
      const Unlocked unlocked;
      const std::lock_guard lock(in_use_);
      const int threads = static_cast<int>(workers_.size());
      parallel_for(std::ssize(scripts), threads, [&](int64_t i, int index) {
        results[i] = worker(index).generate(scripts[i], scripts.size() == 1 ? threads : 1);
      });
    }
    py::list converted;
    for (mlpg::Generated& result : results) {
      converted.append(py::make_tuple(result.frames, to_arrays(result.trajectories),
                                      to_arrays(result.pdfs), result.log_likelihoods,
                                      result.is_aligned));
    }
    return converted;
  }

  std::vector<std::pair<int, bool>> shapes() const {
    std::vector<std::pair<int, bool>> result;
    for (const auto& output : outputs_) result.emplace_back(output.dimensions, output.is_full);
    return result;
  }

 private:
  mlpg::Generator& worker(int index) {
    auto& slot = workers_[index];
    if (!slot) slot = std::make_unique<mlpg::Generator>(set_, mixtures_.get(), outputs_, options_);
    return *slot;
  }

  py::object models_;
  ModelSet set_;
  mlpg::GenerationOptions options_;
  std::vector<mlpg::Output> outputs_;
  std::unique_ptr<Mixtures> mixtures_;
  std::vector<std::unique_ptr<mlpg::Generator>> workers_;
  std::mutex in_use_;
};

py::tuple likeliest_paths(py::handle models, const Array<int32_t>& rows, bool may_skip) {
  const ModelSet set = view_model_set(models);
  std::vector<int32_t> path, stuck;
  std::vector<int64_t> starts{0};
  for (const int32_t model : view<const int32_t>(rows)) {
    require(model >= 0 && model < set.model_states.size(), "no such model");
    if (!mlpg::likeliest_path(set, model, may_skip, path)) stuck.push_back(model);
    starts.push_back(std::ssize(path));
  }
  return py::make_tuple(to_array(std::move(path)), to_array(std::move(starts)), stuck);
}

py::array_t<int32_t> fit_durations(py::handle mean_rows, const Array<double>& variance_array,
                                   const Array<int64_t>& end_array) {
  const auto means = view_ragged<const double>(mean_rows);
  const auto variances = view<const double>(variance_array);
  const auto ends = view<const int64_t>(end_array);
  require(variances.size() == means.values.size() && ends.size() == variances.size(),
          "each state needs a mean, a variance and an end");
  require(std::ranges::all_of(ends, [](int64_t end) { return end <= INT32_MAX; }),
          "an end is too late");
  std::vector<int32_t> durations(ends.size());
  for (int64_t utterance = 0; utterance < means.size(); ++utterance) {
    int64_t first = means.starts[utterance], used = 0;
    for (int64_t i = first; i < means.starts[utterance + 1]; ++i) {
      if (ends[i] < 0) continue;
      const int64_t count = i + 1 - first;
      mlpg::share_frames(means.values.subspan(first, count), variances.subspan(first, count),
                         ends[i] - used, std::span(durations).subspan(first, count));
      used = std::max(ends[i], used + count);
      first = i + 1;
    }
  }
  return to_array(std::move(durations));
}

py::bytes print_durations(const std::vector<std::string>& names, const Array<int64_t>& starts,
                          const Array<int32_t>& positions, const Array<int32_t>& durations,
                          const Array<float>& means) {
  const auto firsts = view<const int64_t>(starts);
  require(firsts.size() == names.size() + 1 && std::ranges::is_sorted(firsts) && firsts[0] >= 0 &&
              firsts.back() <= std::min({positions.size(), durations.size(), means.size()}),
          "each phone needs its states");
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto own = [&](auto values) {
      return values.subspan(firsts[i], firsts[i + 1] - firsts[i]);
    };
    Printer out(text);
    visemic::print_durations(names[i], own(view<const int32_t>(positions)),
                             own(view<const int32_t>(durations)), own(view<const float>(means)),
                             out);
  }
  return text;
}

}  // namespace

PYBIND11_MODULE(generation, module) {
  py::class_<Generators>(module, "Generators")
      .def(py::init<py::object, py::handle, py::handle, int>())
      .def("run", &Generators::run)
      .def("shapes", &Generators::shapes);
  module.def("likeliest_paths", &likeliest_paths);
  module.def("fit_durations", &fit_durations);
  module.def("print_durations", &print_durations);
}

}  // namespace visemic::bindings::generation_module
