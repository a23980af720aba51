#include "signal/frames.hpp"

#include <pybind11/stl.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>

#include "bindings/arrays.hpp"
#include "support/buffer.hpp"
#include "support/parallel.hpp"
#include "text/listings.hpp"

namespace visemic::bindings::frames_module {
namespace {

// Keeps the memory of dropped arrays for the next ones. Used only with the GIL held.
class Recycler {
 public:
  struct Memory {
    size_t size;
    Buffer<float> values{size};
  };

  Memory* take(size_t count) {
    // Powers of two let files of similar lengths share; pages never touched cost nothing.
    const size_t size = count > kMaxIdle ? count : std::bit_ceil(count);
    auto& blocks = idle_[size];
    if (blocks.empty()) return new Memory{size};
    Memory* block = blocks.back();
    blocks.pop_back();
    idle_size_ -= size;
    return block;
  }

  void give(Memory* block) {
    if (idle_size_ + block->size > kMaxIdle) return delete block;
    idle_size_ += block->size;
    idle_[block->size].push_back(block);
  }

 private:
  static constexpr size_t kMaxIdle = 16 << 20;  // floats
  std::map<size_t, std::vector<Memory*>> idle_;
  size_t idle_size_ = 0;
};

Recycler& recycler = *new Recycler;  // arrays may outlive static destructors

py::array_t<float> recycled(int64_t count, int64_t width) {
  require(count >= 0 && width >= 0 && count < (1LL << 40) && width < (1 << 20), "bad shape");
  Recycler::Memory* block = recycler.take(count * width);
  const py::capsule owner(block,
                          [](void* used) { recycler.give(static_cast<Recycler::Memory*>(used)); });
  return py::array_t<float>({count, width}, block->values.data(), owner);
}

std::pair<uint32_t, bool> decode_floats(py::handle frames, bool big_endian) {
  const auto values = view<float>(frames);
  const auto kernel = VISEMIC_SELECT(decode_floats);
  const Unlocked unlocked;
  const Decoded result = kernel(values.data(), std::ssize(values), big_endian);
  return {result.checksum, result.all_finite};
}

// `earlier` is the checksum of the words that come before these in the file.
uint32_t checksum(const py::buffer& data, bool big_endian, uint32_t earlier) {
  const py::buffer_info buffer = data.request();
  require(PyBuffer_IsContiguous(buffer.view(), 'C'), "expected contiguous bytes");
  const std::string_view bytes(static_cast<const char*>(buffer.ptr), buffer.view()->len);
  require(bytes.size() % 2 == 0, "expected whole 16-bit words");
  const auto kernel = VISEMIC_SELECT(checksum);
  const Unlocked unlocked;
  return kernel(bytes.data(), std::ssize(bytes) / 2, big_endian, earlier);
}

// Returns floats as a file stores them.
py::bytes encode_floats(const Array<float>& values, bool big_endian) {
  py::bytes stored(nullptr, values.nbytes());
  VISEMIC_SELECT(copy_floats)(values.data(), values.size(), big_endian,
                              PyBytes_AS_STRING(stored.ptr()));
  return stored;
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

// Returns the first `kept` columns and, for each window, the slopes of the last `width` so far.
py::array_t<float> with_differences(const Array<float>& frames, int64_t kept, int64_t width,
                                    const std::vector<int>& windows, bool simple,
                                    py::handle thread_count) {
  require(frames.ndim() == 2 && 0 < width && width <= kept && kept <= frames.shape(1),
          "the frames must have those columns");
  const int64_t count = frames.shape(0), given = frames.shape(1);
  const int64_t stride = kept + width * std::ssize(windows);
  auto result = recycled(count, stride);
  const float* const from = frames.data();
  float* const to = result.mutable_data();
  const int64_t run = kValuesPerTask / stride + 1;
  const int threads = count > run ? thread_count().cast<int>() : 1;
  const auto differences = VISEMIC_SELECT(differences);
  {
    const Unlocked unlocked;
    parallel_ranges(count, run, threads, [&](int64_t begin, int64_t end) {
      for (int64_t t = begin; t < end; ++t) std::copy_n(from + t * given, kept, to + t * stride);
    });
    for (float* slopes = to + kept; const int window : windows) {
      require(window >= 1 && window <= 1000, "the window must be from 1 to 1000");
      const int first = simple ? window : 1;
      double squares = 0;
      for (int k = first; k <= window; ++k) squares += k * k;
      const Regression formula{first, window, float(0.5 / squares)};
      parallel_ranges(count, run, threads, [&](int64_t begin, int64_t end) {
        differences({slopes - width, stride}, count, width, formula, begin, end, {slopes, stride});
      });
      slopes += width;
    }
  }
  return result;
}

bool all_finite(const Array<float>& frames) {
  return VISEMIC_SELECT(all_finite)(frames.data(), frames.size());
}

// Calls print(values, out) for frames of `width` values that take at most `lines` lines each.
template <class Print>
py::object printed(const Array<float>& frames, int64_t width, int64_t lines, Print print) {
  require(frames.ndim() == 2 && frames.shape(1) == width && width > 0,
          "the lines must hold a frame");
  require(all_finite(frames), "a value is too large to print");
  const int64_t room = frames.shape(0) * (width * kRoomForValue + lines * kRoomForLine);
  auto memory = recycled(room / sizeof(float), 1);
  char *const start = reinterpret_cast<char*>(memory.mutable_data()), *end;
  const auto values = view<const float>(frames);
  {
    const Unlocked unlocked;
    end = print(values, start);
  }
  return py::memoryview(
      py::array_t<uint8_t>(end - start, reinterpret_cast<uint8_t*>(start), memory));
}

py::object rows_text(const Array<float>& frames, const std::vector<int>& lines, bool is_indented) {
  require(!lines.empty() && std::ranges::min(lines) > 0, "a line must hold something");
  return printed(
      frames, std::reduce(lines.begin(), lines.end(), int64_t{0}), std::ssize(lines),
      [&](auto values, char* out) { return print_rows(values, lines, is_indented, out); });
}

py::object table_text(const Array<float>& frames, int64_t first,
                      const std::vector<TableLine>& lines) {
  int64_t width = 0;
  for (const auto& [suffix, count] : lines) {
    require(count > 0 && suffix.size() <= kLongestSuffix, "a line needs values and a short label");
    width += count;
  }
  return printed(frames, width, std::ssize(lines),
                 [&](auto values, char* out) { return print_table(values, first, lines, out); });
}

py::object samples_text(const Array<float>& frames, size_t items, std::optional<int64_t> first) {
  require(items > 0, "a line must hold something");
  return printed(frames, 1, 1,
                 [&](auto values, char* out) { return print_samples(values, items, first, out); });
}

}  // namespace

PYBIND11_MODULE(frames, module) {
  module.def("recycled", &recycled);
  module.def("decode_floats", &decode_floats);
  module.def("encode_floats", &encode_floats);
  module.def("checksum", &checksum);
  module.def("compress", &compress);
  module.def("all_finite", &all_finite);
  module.def("with_differences", &with_differences);
  module.def("print_rows", &rows_text);
  module.def("print_table", &table_text);
  module.def("print_samples", &samples_text);
}

}  // namespace visemic::bindings::frames_module
