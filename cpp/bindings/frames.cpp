#include "signal/frames.hpp"

#include <bit>
#include <map>
#include <memory>

#include "bindings/arrays.hpp"

namespace visemic::bindings {
namespace {

// Keeps the memory of dropped arrays for the next ones. Used only with the GIL held.
class Recycler {
 public:
  struct Block {
    size_t size;
    std::unique_ptr<float[]> values;
  };

  Block* take(size_t count) {
    // Powers of two let files of similar lengths share; pages never touched cost nothing.
    const size_t size = count > kMaxIdle ? count : std::bit_ceil(count);
    auto& blocks = idle_[size];
    if (blocks.empty()) return new Block{size, std::unique_ptr<float[]>(new float[size])};
    Block* block = blocks.back();
    blocks.pop_back();
    idle_size_ -= size;
    return block;
  }

  void give(Block* block) {
    if (idle_size_ + block->size > kMaxIdle) return delete block;
    idle_size_ += block->size;
    idle_[block->size].push_back(block);
  }

 private:
  static constexpr size_t kMaxIdle = 16 << 20;  // floats
  std::map<size_t, std::vector<Block*>> idle_;
  size_t idle_size_ = 0;
};

Recycler& recycler = *new Recycler;  // arrays may outlive static destructors

py::array_t<float> recycled(int64_t count, int64_t width) {
  require(count >= 0 && width >= 0 && count < (1LL << 40) && width < (1 << 20), "bad shape");
  Recycler::Block* block = recycler.take(count * width);
  const py::capsule owner(block,
                          [](void* used) { recycler.give(static_cast<Recycler::Block*>(used)); });
  return py::array_t<float>({count, width}, block->values.get(), owner);
}

std::pair<uint32_t, bool> decode_floats(py::handle frames, bool big_endian) {
  const auto values = view<float>(frames);
  const auto kernel = VISEMIC_SELECT(decode_floats);
  const py::gil_scoped_release released;
  const Decoded result = kernel(values.data(), std::ssize(values), big_endian);
  return {result.checksum, result.all_finite};
}

uint32_t checksum(py::handle data, bool big_endian) {
  const auto bytes = view<const uint8_t>(data);
  require(bytes.size() % 2 == 0, "expected whole 16-bit words");
  const auto kernel = VISEMIC_SELECT(checksum);
  const py::gil_scoped_release released;
  return kernel(bytes.data(), std::ssize(bytes) / 2, big_endian);
}

py::array_t<float> differences(const Array<float>& frames, int window, bool simple) {
  require(frames.ndim() == 2 && frames.shape(1) > 0, "expected frames of at least one value");
  require(window >= 1 && window <= 1000, "the window must be from 1 to 1000");
  auto slopes = recycled(frames.shape(0), frames.shape(1));
  const int first = simple ? window : 1;
  double squares = 0;
  for (int k = first; k <= window; ++k) squares += k * k;
  const auto kernel = VISEMIC_SELECT(differences);
  {
    const py::gil_scoped_release released;
    kernel(frames.data(), frames.shape(0), frames.shape(1), first, window, 0.5 / squares,
           slopes.mutable_data());
  }
  return slopes;
}

}  // namespace

PYBIND11_MODULE(frames, module) {
  module.def("recycled", &recycled);
  module.def("decode_floats", &decode_floats);
  module.def("checksum", &checksum);
  module.def("differences", &differences);
}

}  // namespace visemic::bindings
