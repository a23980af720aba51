#include "bindings/arrays.hpp"
#include "simd/dispatch.hpp"

namespace visemic::bindings {
namespace {

py::array_t<double> gconsts(py::handle models, const Array<int32_t>& gaussians) {
  const ModelSet set = view_model_set(models);
  std::vector<double> result;
  for (const int32_t gaussian : view<const int32_t>(gaussians)) {
    require(gaussian >= 0 && gaussian < std::ssize(set.gaussian_means), "no such Gaussian");
    result.push_back(gconst(set, gaussian));
  }
  return to_array(std::move(result));
}

}  // namespace

PYBIND11_MODULE(hmm, module) {
  module.def("instruction_set", &simd::instruction_set_name);
  module.def("gconsts", &gconsts);
}

}  // namespace visemic::bindings
