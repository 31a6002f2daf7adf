// What the parts of the module share. Results leave as dicts, which the package gives their types.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <span>

#include "cinch/loaded_model.hpp"
#include "cli/format.hpp"

// It is a class of the module, not a choice of Python types.
NB_MAKE_OPAQUE(cinch::Specification)

namespace cinch::python {

namespace nb = nanobind;

template <class T, int Rank = 1>
using Array = nb::ndarray<const T, nb::ndim<Rank>, nb::c_contig, nb::device::cpu>;

/// Flat, unless a shape is given.
nb::object to_array(std::vector<double> values, std::span<const std::int64_t> shape = {});

/// Files' names and models' names for tensors need not be UTF-8.
nb::str to_str(std::string_view text);
std::filesystem::path to_path(nb::handle name);
inline std::string to_string(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes to_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

/// By name. A tensor has a `name`, a `shape` and `values`.
nb::dict to_dict(const auto& tensors) {
  nb::dict named;
  for (const auto& tensor : tensors) {
    nb::object array = to_array(tensor.values, tensor.shape);
    named[to_str(tensor.name)] = tensor.shape.empty() ? array.attr("reshape")(nb::tuple()) : array;
  }
  return named;
}

nb::dict to_dict(const Point& point);

void bind_inputs(nb::module_& module);
void bind_queries(nb::module_& module);
void bind_jobs(nb::module_& module);

}  // namespace cinch::python
