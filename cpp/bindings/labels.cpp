#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "bindings/names.hpp"
#include "labels/mlf_index.hpp"
#include "labels/sequences.hpp"
#include "labels/text.hpp"
#include "support/parallel.hpp"

namespace visemic::bindings::labels_module {
namespace {

using Texts = std::vector<std::string_view>;

// Borrows from bytes and from text, so the list must stay unchanged. pybind11's own conversion puts
// each item in a hash table.
Texts views_of(const py::list& items) {
  Texts views;
  views.reserve(items.size());
  for (const py::handle item : items) {
    const bool is_bytes = PyBytes_Check(item.ptr());
    Py_ssize_t size = is_bytes ? PyBytes_GET_SIZE(item.ptr()) : 0;
    const char* const data =
        is_bytes ? PyBytes_AS_STRING(item.ptr()) : PyUnicode_AsUTF8AndSize(item.ptr(), &size);
    if (!data) throw py::error_already_set();
    views.emplace_back(data, size);
  }
  return views;
}

bool divides(std::span<const int64_t> starts, size_t total) {
  return !starts.empty() && starts.front() == 0 && std::ranges::is_sorted(starts) &&
         starts.back() == static_cast<int64_t>(total);
}

// An entry becomes Python objects only when it is asked for, since a job may need few of them.
class MlfEntries {
 public:
  MlfEntries(const py::bytes& text, bool bare) : text_(text) {
    const std::string_view bytes = text_;
    entries_ = unlocked([&] { return labels::index_mlf(bytes, bare); });
  }

  size_t size() const { return entries_.size(); }

  py::tuple columns() const {
    py::list patterns, arrows, bodies, lines;
    for (const auto& entry : entries_) {
      patterns.append(decoded(entry.pattern));
      arrows.append(decoded(entry.arrow));
      bodies.append(py::bytes(entry.body));
      lines.append(entry.line);
    }
    return py::make_tuple(patterns, arrows, bodies, lines);
  }

  py::tuple at(size_t index) const {
    const auto& [pattern, arrow, body, line] = entries_.at(index);
    return py::make_tuple(decoded(pattern), decoded(arrow), py::bytes(body), line);
  }

  std::vector<int64_t> named_like(const py::str& path) {
    return by_name().named_like(encoded(path));
  }
  std::vector<int64_t> unnamed() { return by_name().others; }

 private:
  const labels::EntriesByName& by_name() {
    return by_name_ ? *by_name_ : by_name_.emplace(entries_);
  }

  py::bytes text_;
  std::vector<labels::MlfEntry> entries_;
  std::optional<labels::EntriesByName> by_name_;
};

py::tuple parse(const py::list& given) {
  const Texts texts = views_of(given);
  auto columns = unlocked([&] { return labels::parse(texts); });
  py::list ids, scores;
  for (auto& level : columns.levels) {
    ids.append(to_array(std::move(level.ids)));
    scores.append(to_array(std::move(level.scores)));
  }
  return py::make_tuple(decoded_all(columns.spellings), ids, scores,
                        to_array(std::move(columns.starts)), to_array(std::move(columns.ends)),
                        to_array(std::move(columns.alternative_rows)),
                        to_array(std::move(columns.text_alternatives)), columns.texts_in_seconds);
}

// The threads only read, and the GIL stays held so that nothing else can change the list.
std::vector<size_t> unusual_names(const py::list& names, int threads) {
  std::vector<char> is_usual(names.size());
  parallel_ranges(std::ssize(is_usual), 1 << 15, threads, [&](int64_t begin, int64_t end) {
    for (int64_t place = begin; place < end; ++place) {
      PyObject* const name = PyList_GET_ITEM(names.ptr(), place);
      is_usual[place] = PyUnicode_Check(name) && PyUnicode_IS_ASCII(name) &&
                        labels::is_usual({static_cast<const char*>(PyUnicode_DATA(name)),
                                          static_cast<size_t>(PyUnicode_GET_LENGTH(name))});
    }
  });
  std::vector<size_t> places;
  for (size_t place = 0; place < is_usual.size(); ++place) {
    if (!is_usual[place]) places.push_back(place);
  }
  return places;
}

labels::ColumnsView view_table(py::handle table, const labels::PackedSpellings& spellings) {
  labels::ColumnsView columns{spellings,
                              {},
                              {},
                              view<const double>(table.attr("starts")),
                              view<const double>(table.attr("ends")),
                              view<const int64_t>(table.attr("alternative_rows")),
                              view<const int64_t>(table.attr("file_alternatives"))};
  for (const auto level : table.attr("ids")) columns.ids.push_back(view<const int32_t>(level));
  for (const auto level : table.attr("scores")) columns.scores.push_back(view<const float>(level));
  const size_t levels = columns.ids.size();
  require(levels && levels <= labels::kMaxLevels && levels == columns.scores.size(),
          "expected names and scores for 1 to 32 levels");
  const size_t rows = columns.ids[0].size();
  bool fits = divides(columns.alternative_rows, rows) &&
              divides(columns.text_alternatives, columns.alternative_rows.size() - 1) &&
              columns.starts.size() == columns.ends.size() &&
              (columns.starts.empty() || columns.starts.size() == rows);
  for (size_t level = 0; level < levels; ++level) {
    fits &= columns.ids[level].size() == rows &&
            (columns.scores[level].empty() || columns.scores[level].size() == rows) &&
            labels::all_within(columns.ids[level], level ? -1 : 0, std::ssize(spellings.all));
  }
  require(fits, "the columns of the table do not fit each other");
  return columns;
}

// Formats a few files at a time into the same buffers, since fresh memory is slow to touch.
class Formatter {
 public:
  Formatter(py::handle table, const py::list& spellings, std::string ending)
      : spellings_(views_of(spellings)),
        columns_(view_table(table, spellings_)),
        ending_(std::move(ending)) {}

  py::list format(int64_t first, const py::list& given, int64_t group, int threads) {
    const Texts headings = views_of(given);
    const int64_t count = std::ssize(headings);
    require(first >= 0 && first + count < std::ssize(columns_.text_alternatives) && group > 0,
            "there are more headings than files");
    pieces_.resize((count + group - 1) / group);
    unlocked([&] {
      parallel_ranges(count, group, threads, [&](int64_t begin, int64_t end) {
        std::string piece = std::move(pieces_[begin / group]);  // neighbours share a cache line
        piece.clear();
        for (int64_t text = begin; text < end; ++text) {
          piece += headings[text];
          labels::format(columns_, first + text, piece);
          piece += ending_;
        }
        pieces_[begin / group] = std::move(piece);
      });
    });
    py::list views;
    for (const std::string& piece : pieces_) views.append(py::memoryview::from_memory(piece));
    return views;
  }

 private:
  labels::PackedSpellings spellings_;
  labels::ColumnsView columns_;
  std::string ending_;
  std::vector<std::string> pieces_;
};

py::tuple split_fields(std::string_view text, bool raw) {
  auto fields = unlocked([&] { return labels::split_fields(text, raw); });
  return py::make_tuple(decoded_all(fields.spellings), to_array(std::move(fields.ids)),
                        to_array(std::move(fields.line_starts)));
}

py::tuple number_contexts(py::handle rows, py::handle gives_left, py::handle gives_right,
                          py::handle takes, int32_t first_left, int32_t last_right,
                          bool bare_ends) {
  const auto sequences = view_ragged<const int32_t>(rows);
  const labels::ContextRules rules{view<const int32_t>(gives_left),
                                   view<const int32_t>(gives_right),
                                   view<const int32_t>(takes),
                                   first_left,
                                   last_right,
                                   bare_ends};
  const size_t names = rules.takes.size();
  require(rules.gives_left.size() == names && rules.gives_right.size() == names &&
              labels::all_within(sequences.values, 0, std::ssize(rules.takes)),
          "expected a rule for every name");
  const auto is_context = [=](int32_t id) { return id >= -1 && id < static_cast<int64_t>(names); };
  const auto is_given = [=](int32_t id) { return is_context(id) || id == labels::kTransparent; };
  require(is_context(first_left) && is_context(last_right) &&
              std::ranges::all_of(rules.gives_left, is_given) &&
              std::ranges::all_of(rules.gives_right, is_given),
          "a context is not a name");
  py::array_t<int32_t> ids(std::ssize(sequences.values));
  const auto out = view<int32_t>(ids);
  auto triples = unlocked([&] { return labels::number_contexts(sequences, rules, out); });
  return py::make_tuple(ids, to_array(std::move(triples)));
}

py::tuple take_rows(py::handle table, py::handle chosen) {
  const auto rows = view_ragged<const int32_t>(table);
  const auto ids = view<const int32_t>(chosen);
  auto starts = unlocked([&] { return labels::starts_of_rows(rows, ids); });
  py::array_t<int32_t> values(starts.back());
  const auto out = view<int32_t>(values);
  unlocked([&] { labels::copy_rows(rows, ids, out); });
  return py::make_tuple(values, to_array(std::move(starts)));
}

template <class T>
py::array_t<T> look_up(py::handle given, py::handle chosen) {
  const auto table = view<const T>(given);
  const auto ids = view<const int32_t>(chosen);
  require(labels::all_within(ids, 0, std::ssize(table)), "there is no such name");
  py::array_t<T> values(std::ssize(ids));
  std::ranges::transform(ids, values.mutable_data(), [&](int32_t id) { return table[id]; });
  return values;
}

py::array_t<int32_t> insert(py::handle column, py::handle places, int32_t value) {
  const auto values = view<const int32_t>(column);
  const auto before = view<const int64_t>(places);
  py::array_t<int32_t> result(std::ssize(values) + std::ssize(before));
  const auto out = view<int32_t>(result);
  unlocked([&] { labels::insert(values, before, value, out); });
  return result;
}

py::tuple align(py::handle said, py::handle heard, bool nist, bool keep_steps, int threads) {
  const auto references = view_ragged<const int32_t>(said);
  const auto hypotheses = view_ragged<const int32_t>(heard);
  require(references.size() == hypotheses.size(), "expected a hypothesis for each reference");
  auto result =
      unlocked([&] { return labels::align(references, hypotheses, nist, keep_steps, threads); });
  return py::make_tuple(to_array(std::move(result.counts)), to_array(std::move(result.steps)));
}

}  // namespace

PYBIND11_MODULE(labels, module) {
  static const py::handle fault = py::exception<labels::Fault>(module, "TextError").release();
  py::register_local_exception_translator([](std::exception_ptr pointer) {
    try {
      std::rethrow_exception(pointer);
    } catch (const labels::Fault& found) {
      py::set_error(fault,
                    py::make_tuple(found.kind, found.text, found.line, decoded(found.token)));
    }
  });
  py::class_<MlfEntries>(module, "MlfEntries")
      .def(py::init<const py::bytes&, bool>())
      .def("__len__", &MlfEntries::size)
      .def("columns", &MlfEntries::columns)
      .def("at", &MlfEntries::at)
      .def("named_like", &MlfEntries::named_like)
      .def("unnamed", &MlfEntries::unnamed);
  module.def("parse", parse);
  module.def("unusual_names", unusual_names);
  py::class_<Formatter>(module, "Formatter")
      .def(py::init<py::handle, const py::list&, std::string>(), py::keep_alive<1, 2>(),
           py::keep_alive<1, 3>())
      .def("format", &Formatter::format);
  module.def("split_fields", split_fields);
  module.def("number_contexts", number_contexts);
  module.def("take_rows", take_rows);
  module.def("look_up", look_up<int32_t>);
  module.def("look_up_flags", look_up<bool>);
  module.def("insert", insert);
  module.def("align", align);
}

}  // namespace visemic::bindings::labels_module
