#include "signal/frames.hpp"

#include <pybind11/stl.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <memory>

#include "bindings/arrays.hpp"
#include "signal/listing.hpp"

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
  const Unlocked unlocked;
  const Decoded result = kernel(values.data(), std::ssize(values), big_endian);
  return {result.checksum, result.all_finite};
}

uint32_t checksum(py::handle data, bool big_endian) {
  const auto bytes = view<const uint8_t>(data);
  require(bytes.size() % 2 == 0, "expected whole 16-bit words");
  const auto kernel = VISEMIC_SELECT(checksum);
  const Unlocked unlocked;
  return kernel(bytes.data(), std::ssize(bytes) / 2, big_endian);
}

// Returns the rows of a compressed file: A and B, as floats over four rows, and then A x - B.
py::array_t<uint16_t> compress(const Array<float>& frames, bool big_endian) {
  constexpr double kLargestCode = 32767;
  require(frames.ndim() == 2, "expected frames");
  const int64_t count = frames.shape(0), width = frames.shape(1);
  std::vector<float> lows(width), scaling(2 * width);
  if (count > 0) std::copy_n(frames.data(), width, lows.begin());
  std::vector<float> highs = lows;
  VISEMIC_SELECT(cover_columns)(frames.data(), count, width, lows.data(), highs.data());
  for (int64_t i = 0; i < width; ++i) {
    const double low = lows[i], high = highs[i];
    // A constant column has A = 1, and so has one whose tiny range would overflow A.
    const double scale = high - low < 1e-30 ? 1 : 2 * kLargestCode / (high - low);
    scaling[i] = scale;
    scaling[width + i] = scaling[i] * (high + low) / 2;
  }
  py::array_t<uint16_t> rows({count + 4, width});
  const auto kernel = VISEMIC_SELECT(quantise);
  kernel(frames.data(), count, width, scaling.data(), scaling.data() + width, big_endian,
         rows.mutable_data() + 4 * width);
  VISEMIC_SELECT(decode_floats)(scaling.data(), 2 * width, big_endian);  // its own inverse
  std::memcpy(rows.mutable_data(), scaling.data(), scaling.size() * sizeof(float));
  return rows;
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
    const Unlocked unlocked;
    kernel(frames.data(), frames.shape(0), frames.shape(1), first, window, 0.5 / squares,
           slopes.mutable_data());
  }
  return slopes;
}

std::span<const float> printable(const Array<float>& frames) {
  require(frames.ndim() == 2 && frames.shape(1) > 0, "expected frames of at least one value");
  const auto values = view<const float>(frames);
  require(std::ranges::all_of(values, [](float x) { return std::isfinite(x); }), "not finite");
  return values;
}

std::string raw_text(const Array<float>& frames) {
  const auto values = printable(frames);
  return print_raw(values, frames.shape(1));
}

std::string table_text(const Array<float>& frames, int64_t first,
                       const std::vector<TableLine>& lines) {
  const auto values = printable(frames);
  int64_t width = 0;
  for (const auto& line : lines) width += std::max(line.second, 0);
  require(width == frames.shape(1), "the lines must hold one frame");
  return print_table(values, width, first, lines);
}

std::string samples_text(const Array<float>& frames, size_t items, std::optional<int64_t> first) {
  require(items > 0, "a line must hold something");
  return print_samples(printable(frames), items, first);
}

}  // namespace

PYBIND11_MODULE(frames, module) {
  module.def("recycled", &recycled);
  module.def("decode_floats", &decode_floats);
  module.def("checksum", &checksum);
  module.def("compress", &compress);
  module.def("differences", &differences);
  module.def("print_raw", &raw_text);
  module.def("print_table", &table_text);
  module.def("print_samples", &samples_text);
}

}  // namespace visemic::bindings
