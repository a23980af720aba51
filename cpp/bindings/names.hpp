// HTK's names are bytes; those that are not UTF-8 are surrogate escapes in Python.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bindings/arrays.hpp"

namespace visemic::bindings {

inline py::object checked(PyObject* result) {
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

inline py::object decoded(std::string_view bytes) {
  return checked(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogateescape"));
}

inline py::list decoded_all(std::span<const std::string_view> texts) {
  py::list list;
  for (const auto text : texts) list.append(decoded(text));
  return list;
}

inline std::string encoded(py::handle text) {
  if (PyUnicode_Check(text.ptr()) && PyUnicode_IS_ASCII(text.ptr())) {
    const auto size = static_cast<size_t>(PyUnicode_GET_LENGTH(text.ptr()));
    return {static_cast<const char*>(PyUnicode_DATA(text.ptr())), size};
  }
  return py::bytes(checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape")));
}

inline std::vector<std::string> encoded_all(const py::iterable& texts) {
  std::vector<std::string> all;
  for (const py::handle text : texts) all.push_back(encoded(text));
  return all;
}

template <class Work>
auto unlocked(Work&& work) {
  const Unlocked released;
  return work();
}

}  // namespace visemic::bindings
