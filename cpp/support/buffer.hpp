#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>

namespace visemic {

// Uninitialised working memory, aligned for vector loads. Large buffers ask for huge pages, since
// faulting in small ones can cost more than the work done in them.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t count) { reserve(count); }

  // Makes room for `count` values. Growing discards the contents.
  void reserve(size_t count) {
    if (count <= capacity_) return;
    constexpr size_t kCacheLine = 64, kHugePage = 2 << 20;
    const size_t unit = count * sizeof(T) >= kHugePage ? kHugePage : kCacheLine;
    const size_t bytes = (count * sizeof(T) + unit - 1) / unit * unit;
    capacity_ = 0;
    values_.reset();
    values_.reset(static_cast<T*>(std::aligned_alloc(unit, bytes)));
    if (!values_) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    if (unit == kHugePage) madvise(values_.get(), bytes, MADV_HUGEPAGE);
#endif
    capacity_ = bytes / sizeof(T);
  }

  T* data() const { return values_.get(); }
  T& operator[](size_t index) const { return values_.get()[index]; }

 private:
  struct Free {
    void operator()(T* values) const { std::free(values); }
  };
  std::unique_ptr<T, Free> values_;
  size_t capacity_ = 0;
};

}  // namespace visemic
