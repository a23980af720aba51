#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "bindings/names.hpp"
#include "labels/columns.hpp"
#include "labels/dictionary.hpp"
#include "labels/slf_lines.hpp"
#include "text/pattern.hpp"

namespace visemic::bindings::texts_module {
namespace {

template <class T>
Ragged<const T> unchecked(py::handle rows) {
  return {view<const T>(rows.attr("values")), view<const int64_t>(rows.attr("starts"))};
}

labels::TextsView view_texts(py::handle texts) { return {unchecked<uint8_t>(texts)}; }

py::tuple to_arrays(labels::Texts texts) {
  return py::make_tuple(to_array(std::move(texts.bytes)), to_array(std::move(texts.starts)));
}

py::tuple pack(const py::list& names) {
  labels::Texts texts;
  for (const py::handle name : names) texts.add(encoded(name));
  return to_arrays(std::move(texts));
}

py::list unpack(py::handle given, py::handle chosen) {
  const auto texts = view_texts(given);
  py::list names;
  for (const int32_t index : view<const int32_t>(chosen)) names.append(decoded(texts.at(index)));
  return names;
}

py::array_t<int32_t> rank(py::handle given, py::handle ids) {
  const auto texts = view_texts(given);
  const auto chosen = view<const int32_t>(ids);
  return to_array(unlocked([&] { return labels::rank(texts, chosen); }));
}

py::tuple escape(py::handle given, bool octal) {
  const auto texts = view_texts(given);
  return to_arrays(unlocked([&] { return labels::escaped(texts, octal); }));
}

labels::Column view_column(py::handle given) {
  using Column = labels::Column;
  const auto [before, width, decimals, values, texts] =
      given.cast<std::tuple<std::string, uint8_t, int, py::object, py::object>>();
  Column column{Column::kInteger, before, width, decimals, {}, {}, {}};
  if (decimals != 0) {
    column.kind = Column::kNumber;
    column.numbers = view<const double>(values);
  } else if (py::hasattr(values, "starts")) {
    column.kind = Column::kTexts;
    column.ids = unchecked<int32_t>(values);
  } else {
    column.kind = texts.is_none() ? Column::kInteger : Column::kText;
    column.ids.values = view<const int32_t>(values);
  }
  if (!texts.is_none()) column.texts = view_texts(texts);
  return column;
}

py::bytes print_rows(const py::list& given, const std::string& ending, int64_t first,
                     int64_t last) {
  std::vector<labels::Column> columns;
  for (const py::handle column : given) columns.push_back(view_column(column));
  std::string text;
  unlocked([&] { labels::print_rows(columns, ending, first, last, text); });
  return text;
}

py::tuple read_entries(std::string_view text, bool raw, int64_t header_lines,
                       std::vector<std::string> comment_marks) {
  const labels::DictionaryRules rules{raw, header_lines, std::move(comment_marks)};
  auto entries = unlocked([&] { return labels::read_entries(text, rules); });
  py::list faults;
  for (const auto& fault : entries.faults) {
    faults.append(py::make_tuple(fault.row, fault.kind, decoded(fault.token)));
  }
  const auto taken = [](auto& values) { return to_array(std::move(values)); };
  return py::make_tuple(to_arrays(std::move(entries.texts)), taken(entries.words),
                        taken(entries.outputs), taken(entries.probabilities), taken(entries.lines),
                        decoded_all(entries.spellings),
                        py::make_tuple(taken(entries.phones), taken(entries.phone_starts)), faults);
}

py::object read_usual_lines(std::string_view text, size_t start, size_t end,
                            std::string_view letters, size_t count) {
  auto lines = unlocked(
      [&] { return labels::read_usual_lines(text.substr(start, end - start), letters, count); });
  if (!lines) return py::none();
  py::list columns;
  for (auto& column : lines->columns) columns.append(to_array(std::move(column)));
  return py::make_tuple(columns, decoded_all(lines->spellings));
}

bool matches_name(const py::str& pattern, const py::str& name) {
  return matches(encoded(pattern), encoded(name));
}

py::object masked(const py::str& mask, const py::str& name) {
  std::string captured;
  return matches(encoded(mask), encoded(name), &captured) ? decoded(captured) : py::none();
}

}  // namespace

PYBIND11_MODULE(texts, module) {
  module.def("matches", matches_name);
  module.def("masked", masked);
  module.def("pack", pack);
  module.def("unpack", unpack);
  module.def("rank", rank);
  module.def("escape", escape);
  module.def("print_rows", print_rows);
  module.def("read_entries", read_entries);
  module.def("read_usual_lines", read_usual_lines);
}

}  // namespace visemic::bindings::texts_module
