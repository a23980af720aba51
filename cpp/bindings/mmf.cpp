#include <pybind11/functional.h>
#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "bindings/names.hpp"
#include "mmf/reader.hpp"
#include "mmf/rows.hpp"
#include "mmf/writer.hpp"

namespace visemic::bindings::mmf_module {
namespace {

// Each key has HTK's hash in its upper half, and in its lower half the name's distance from the
// end.
py::array_t<int64_t> name_keys(const py::list& names) {
  std::vector<int64_t> keys;
  for (int64_t left = names.size(); const py::handle name : names) {
    uint32_t hash = 0;
    for (const unsigned char byte : encoded(name)) hash = hash * 31 + byte;
    keys.push_back(int64_t{hash % 250007} << 32 | --left);
  }
  return to_array(std::move(keys));
}

void copy_rows(py::handle source, const Array<int32_t>& chosen, py::handle out, int threads) {
  const auto rows = view_ragged<const float>(source);
  const auto ids = view<const int32_t>(chosen);
  const auto room = view<float>(out);
  unlocked([&] { mmf::copy_rows(rows, ids, room, threads); });
}

void add_rows(py::handle source, const Array<int32_t>& chosen, const Array<float>& scales,
              py::handle out, int threads) {
  const auto rows = view_ragged<const float>(source);
  const auto ids = view<const int32_t>(chosen);
  const auto factors = view<const float>(scales);
  const auto room = view<float>(out);
  unlocked([&] { mmf::add_rows(rows, ids, factors, room, threads); });
}

py::tuple halve_components(py::handle gaussians, py::handle weights, py::handle penalties,
                           const Array<int32_t>& wanted) {
  mmf::Components all{
      view<int32_t>(gaussians), view<double>(weights), view<double>(penalties), {}, {}};
  const int64_t rows = wanted.size(), size = std::ssize(all.weights) / std::max<int64_t>(rows, 1);
  require(std::ssize(all.gaussians) == rows * size && std::ssize(all.weights) == rows * size &&
              std::ssize(all.penalties) == rows * size,
          "the shapes must agree");
  py::array_t<float> steps({rows, size});
  py::array_t<bool> halved({rows, size});
  all.steps = view<float>(steps), all.halved = view<bool>(halved);
  for (int64_t i = 0; i < rows; ++i) {
    const auto row = [&](auto values) { return values.subspan(i * size, size); };
    mmf::halve_components(
        {row(all.gaussians), row(all.weights), row(all.penalties), row(all.steps), row(all.halved)},
        wanted.data()[i]);
  }
  return py::make_tuple(steps, halved);
}

void inverse_diagonals(py::handle matrices, const Array<int32_t>& chosen, int size, py::handle out,
                       int threads) {
  const auto rows = view_ragged<const float>(matrices);
  const auto ids = view<const int32_t>(chosen);
  const auto room = view<float>(out);
  unlocked([&] { mmf::inverse_diagonals(rows, ids, size, room, threads); });
}

PyObject* fault_type;

[[noreturn]] void raise(const mmf::Fault& fault, const py::object& place) {
  PyErr_SetObject(fault_type, py::make_tuple(fault.number, decoded(fault.what()), place).ptr());
  throw py::error_already_set();
}

class Reader {
 public:
  py::list read(const py::buffer& data, const py::str& default_name,
                const mmf::TransformReader& read_transform) {
    const py::buffer_info& buffer = buffers_.emplace_back(data.request());
    require(buffer.ndim == 1 && buffer.strides[0] == 1, "expected bytes");
    const std::string_view bytes(static_cast<const char*>(buffer.ptr), buffer.size);
    const std::string name = encoded(default_name);
    std::vector<mmf::Definition> definitions;
    released([&] { definitions = reader_.read(bytes, name, read_transform); });
    std::array<py::list, mmf::kLevels> names, rows;
    for (const mmf::Definition& macro : definitions) {
      names[macro.level].append(decoded(macro.name));
      rows[macro.level].append(macro.row);
    }
    py::list levels;
    for (int level = 0; level < mmf::kLevels; ++level)
      levels.append(py::make_tuple(names[level], rows[level]));
    return levels;
  }

  py::list kinds() const {
    py::list kinds;
    for (const auto& kind : reader_.kinds)
      kinds.append(py::make_tuple(decoded(kind.word), locate(kind.place)));
    return kinds;
  }

  py::dict finish(int threads) {
    require(threads > 0, "at least one thread is needed");
    mmf::Tables& tables = reader_.tables;
    std::vector<py::array_t<float>> numbers;
    std::array<float*, mmf::kNumberLevels> arrays;
    for (int level = 0; level < mmf::kNumberLevels; ++level) {
      // NumPy asks for huge pages, which makes first use several times as fast.
      arrays[level] = numbers.emplace_back(tables.number_starts[level].back()).mutable_data();
    }
    released([&] { mmf::convert_numbers(reader_, arrays, threads); });
    py::dict fields = index_fields(tables);
    const char* const names[] = {"means", "variances", "inverses", "stream_weights", "transitions"};
    for (int level = 0; level < mmf::kNumberLevels; ++level) {
      fields[names[level]] =
          py::make_tuple(numbers[level], to_array(std::move(tables.number_starts[level])));
    }
    fields["full_covariance"] = reader_.full_covariance;
    fields["hts_dialect"] = reader_.hts_dialect;
    fields["set_id"] = reader_.set_id ? decoded(*reader_.set_id) : py::none();
    fields["parent_transform"] =
        reader_.parent_transform ? decoded(*reader_.parent_transform) : py::none();
    fields["nuisance_size"] = reader_.nuisance_size;
    reader_ = {};
    buffers_.clear();
    return fields;
  }

 private:
  static py::dict index_fields(mmf::Tables& tables) {
    const auto taken = [](auto& values) { return to_array(std::move(values)); };
    const auto pdf_starts = taken(tables.pdf_starts);
    py::dict fields;
    fields["stream_widths"] = taken(tables.stream_widths);
    fields["multi_space"] = taken(tables.multi_space);
    fields["gaussian_means"] = taken(tables.gaussian_means);
    fields["gaussian_variances"] = taken(tables.gaussian_variances);
    fields["gaussian_inverses"] = taken(tables.gaussian_inverses);
    fields["pdf_gaussians"] = py::make_tuple(taken(tables.pdf_gaussians), pdf_starts);
    fields["pdf_weights"] = py::make_tuple(taken(tables.pdf_weights), pdf_starts.attr("copy")());
    fields["state_pdfs"] = taken(tables.state_pdfs);
    fields["state_weights"] = taken(tables.state_weights);
    fields["model_states"] = py::make_tuple(taken(tables.model_states), taken(tables.model_starts));
    fields["model_transitions"] = taken(tables.model_transitions);
    return fields;
  }

  py::object locate(const char* place) const {
    for (size_t file = reader_.files.size(); file-- > 0;) {
      const std::string_view bytes = reader_.files[file].bytes;
      const auto offset =
          reinterpret_cast<uintptr_t>(place) - reinterpret_cast<uintptr_t>(bytes.data());
      if (offset <= bytes.size()) return py::make_tuple(file, offset);
    }
    return py::none();
  }

  template <class Work>
  void released(Work&& work) {
    try {
      const Unlocked unlocked;
      work();
    } catch (const mmf::Fault& fault) {
      const py::object place = locate(fault.place);
      reader_ = {};  // its tables may be half filled
      raise(fault, place);
    }
  }

  mmf::Reader reader_;
  std::deque<py::buffer_info> buffers_;
};

mmf::NamedSet named_set(py::handle models, const py::list& names, const Array<int32_t>& levels,
                        const Array<int32_t>& rows, bool binary, bool hts, bool octal,
                        bool natural_order) {
  require(levels.size() == rows.size() && rows.size() == py::ssize_t(names.size()),
          "each name needs a level and a row");
  std::vector<mmf::Definition> macros;
  for (size_t i = 0; i < names.size(); ++i) {
    macros.push_back(
        {static_cast<mmf::Level>(levels.data()[i]), encoded(names[i]), rows.data()[i]});
  }
  return {view_model_set(models),
          std::move(macros),
          {binary, hts, octal, natural_order ? std::endian::native : std::endian::big}};
}

py::bytes options(const mmf::NamedSet& named, const py::object& set_id, int nuisance_size,
                  const std::string& kinds) {
  return mmf::format_options(named,
                             set_id.is_none() ? std::nullopt : std::optional(encoded(set_id)),
                             nuisance_size, kinds);
}

// The view lasts until the next call.
py::memoryview next_piece(mmf::Pieces& pieces) {
  std::string_view piece;
  try {
    const Unlocked unlocked;
    piece = pieces.next();
  } catch (const mmf::Fault& fault) {
    raise(fault, py::none());
  }
  return py::memoryview::from_memory(piece.empty() ? "" : piece.data(), std::ssize(piece));
}

}  // namespace

PYBIND11_MODULE(mmf, module) {
  fault_type = py::exception<mmf::Fault>(module, "FaultError").release().ptr();
  module.def("name_keys", &name_keys);
  module.def("copy_rows", &copy_rows);
  module.def("halve_components", &halve_components);
  module.def("add_rows", &add_rows);
  module.def("inverse_diagonals", &inverse_diagonals);
  py::class_<Reader>(module, "Reader")
      .def(py::init())
      .def("read", &Reader::read)
      .def("kinds", &Reader::kinds)
      .def("finish", &Reader::finish);
  py::class_<mmf::NamedSet>(module, "NamedSet")
      .def(py::init(&named_set), py::keep_alive<1, 2>())
      .def("options", &options);
  py::class_<mmf::Pieces>(module, "Pieces")
      .def(py::init<const mmf::NamedSet&, std::vector<int32_t>, int>(), py::keep_alive<1, 2>())
      .def("next", &next_piece);
}

}  // namespace visemic::bindings::mmf_module
