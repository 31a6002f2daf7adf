// Models, properties, and the flat lists behind the package's arrays of expressions and conditions.
#include "bindings/call.hpp"
#include "io/file.hpp"
#include "io/model.hpp"
#include "library/archive.hpp"
#include "library/submission.hpp"

NB_MAKE_OPAQUE(std::vector<cinch::Expression>)
NB_MAKE_OPAQUE(std::vector<cinch::Condition>)

namespace cinch::python {
namespace {

using Expressions = std::vector<Expression>;
using Conditions = std::vector<Condition>;
using Positions = Array<std::int64_t>;
using Groups = Array<std::int64_t, 2>;
using Listed = std::vector<std::pair<const Conditions*, Positions>>;

auto tabulate(std::size_t count, const auto& element) {
  std::vector<decltype(element(count))> elements;
  elements.reserve(count);
  for (std::size_t i = 0; i < count; ++i) elements.push_back(element(i));
  return elements;
}

Expressions combine(const Expressions& all, const Groups& rows, const Array<double, 2>& weights) {
  return tabulate(rows.shape(0), [&](std::size_t i) {
    Expression sum;
    for (std::size_t k = 0; k < rows.shape(1); ++k) sum += weights(i, k) * all.at(rows(i, k));
    return sum;
  });
}

Condition join(Condition left, Condition right, bool either) {
  return either ? std::move(left) || std::move(right) : std::move(left) && std::move(right);
}

Conditions reduce(const Conditions& all, const Groups& rows, bool either) {
  return tabulate(rows.shape(0), [&](std::size_t i) {
    Condition whole{.any = either};
    for (std::size_t k = 0; k < rows.shape(1); ++k)
      whole = join(std::move(whole), all.at(rows(i, k)), either);
    return whole;
  });
}

Condition all_of(const Listed& listed) {
  Condition whole;
  for (const auto& [conditions, positions] : listed) {
    for (std::size_t i = 0; i < positions.size(); ++i)
      whole = std::move(whole) && conditions->at(positions(i));
  }
  return whole;
}

void bind_symbols(nb::module_& module) {
  nb::class_<Expressions>(module, "Expressions")
      .def_static("variables",
                  [](std::size_t count, bool outputs) {
                    return tabulate(count, outputs ? Expression::output : Expression::input);
                  })
      .def_static("constants",
                  [](const Array<double>& values) {
                    return Expressions(values.data(), values.data() + values.size());
                  })
      .def("add",
           [](const Expressions& a, const Positions& in_a, const Expressions& b,
              const Positions& in_b) {
             return tabulate(in_a.size(), [&](auto i) { return a.at(in_a(i)) + b.at(in_b(i)); });
           })
      .def("combine", combine)
      .def("divide",
           [](const Expressions& a, const Positions& in_a, const Array<double>& divisors) {
             return tabulate(in_a.size(), [&](auto i) { return a.at(in_a(i)) / divisors(i); });
           })
      .def("compare", [](const Expressions& a, const Positions& in_a, const Expressions& b,
                         const Positions& in_b, bool strict) {
        return tabulate(in_a.size(), [&](auto i) {
          return strict ? a.at(in_a(i)) < b.at(in_b(i)) : a.at(in_a(i)) <= b.at(in_b(i));
        });
      });

  nb::class_<Conditions>(module, "Conditions")
      .def("join",
           [](const Conditions& a, const Positions& in_a, const Conditions& b,
              const Positions& in_b, bool either) {
             return tabulate(in_a.size(),
                             [&](auto i) { return join(a.at(in_a(i)), b.at(in_b(i)), either); });
           })
      .def("reduce", reduce)
      .def("negate",
           [](const Conditions& a) { return tabulate(a.size(), [&](auto i) { return !a[i]; }); });
}

Specification read_text(const Specification& property) {
  const auto* const path = std::get_if<std::filesystem::path>(&property);
  if (path == nullptr) return property;
  return Call().run([&] { return Vnnlib{path->string(), read_file(*path)}; });
}

/// Text has a name, and conditions have none.
nb::tuple pickle(const Specification& property) {
  const Specification read = read_text(property);
  if (const auto* const file = std::get_if<Vnnlib>(&read))
    return nb::make_tuple(to_str(file->name), to_bytes(file->text));
  return nb::make_tuple(nb::none(), to_bytes(pack(std::get<Condition>(read))));
}

void unpickle(Specification* property, const nb::tuple& state) {
  std::string bytes = to_string(nb::cast<nb::bytes>(state[1]));
  if (state[0].is_none()) {
    new (property) Specification(unpack_condition(bytes));
  } else {
    new (property) Specification(Vnnlib{to_path(state[0]), std::move(bytes)});
  }
}

void bind_specification(nb::module_& module) {
  nb::class_<Specification>(module, "Specification")
      .def_static("file", [](const nb::str& path) { return Specification(to_path(path)); })
      .def_static("text",
                  [](const nb::bytes& text) {
                    return Specification(Vnnlib{kUnnamedProperty, to_string(text)});
                  })
      .def_static(
          "conditions",
          [](const Listed& assumed, const std::optional<Listed>& denied) {
            return Specification(denied ? all_of(assumed) && !all_of(*denied) : all_of(assumed));
          },
          nb::arg(), nb::arg().none())
      .def_prop_ro("name",
                   [](const Specification& self) { return to_str(property_name(self).string()); })
      .def("in_memory", read_text)
      .def("__getstate__", pickle)
      .def("__setstate__", unpickle);
}

void make_file(ModelFile* file, const nb::str& name, const std::optional<std::string>& units,
               const std::optional<nb::bytes>& data) {
  ModelFile made(to_path(name), units ? cli::parse_units(*units) : Units::unspecified);
  if (data) made.bytes = std::make_shared<const std::string>(to_string(*data));
  new (file) ModelFile(std::move(made));
}

nb::tuple reduce_file(const ModelFile& file) {
  std::optional<std::string> units;
  if (file.units != Units::unspecified)
    units = file.units == Units::physical ? "physical" : "normalised";
  std::optional<nb::bytes> bytes;
  if (file.bytes) bytes = to_bytes(*file.bytes);
  return nb::make_tuple(nb::type<ModelFile>(),
                        nb::make_tuple(to_str(file.path.string()), units, bytes));
}

nb::list to_list(const std::vector<LoadedModel::Tensor>& tensors) {
  nb::list list;
  for (const auto& [name, shape] : tensors) list.append(nb::make_tuple(to_str(name), shape));
  return list;
}

void bind_models(nb::module_& module) {
  nb::class_<ModelFile>(module, "ModelFile")
      .def("__init__", make_file, nb::arg(), nb::arg().none(), nb::arg().none())
      .def_prop_ro("name", [](const ModelFile& self) { return to_str(self.path.string()); })
      .def("in_memory",
           [](const ModelFile& self) { return Call().run([&] { return in_memory(self); }); })
      .def("__reduce__", reduce_file);

  nb::class_<LoadedModel>(module, "LoadedModel")
      .def("__init__",
           [](LoadedModel* self, const ModelFile& file) {
             new (self) LoadedModel(Call().run([&] { return LoadedModel(file); }));
           })
      .def_prop_ro("file", [](const LoadedModel& self) { return self.file(); })
      .def_prop_ro("inputs", [](const LoadedModel& self) { return to_list(self.inputs()); })
      .def_prop_ro("outputs", [](const LoadedModel& self) { return to_list(self.outputs()); })
      .def_prop_ro("precision",
                   [](const LoadedModel& self) { return cli::arithmetic_name(self.precision()); })
      .def("weights",
           [](const LoadedModel& self) {
             return to_dict(Call().run([&] { return self.weights(); }));
           })
      .def("run", [](const LoadedModel& self, const Array<double>& inputs) {
        return to_array(Call().run([&] { return self.run({inputs.data(), inputs.size()}); }));
      });
}

}  // namespace

void bind_inputs(nb::module_& module) {
  bind_symbols(module);
  bind_specification(module);
  bind_models(module);
}

}  // namespace cinch::python
