// Data sets in CSV, NumPy's formats and IDX, polytopes, and lists of instances.
#include "fuzz.hpp"
#include "io/data_set.hpp"
#include "io/instance_list.hpp"
#include "io/polytope_csv.hpp"

void cinch::fuzz(std::string_view bytes) {
  const std::filesystem::path path = as_file(bytes);
  unless_refused([&] { read_data_set({.data = path}, 4, 10); });
  unless_refused([&] { read_data_set({.data = path, .labels = path}, 1, 10); });
  unless_refused([&] { read_instance_list(path); });
  unless_refused([&] { parse_number_rows("rows", bytes); });
  parse_polytope_csv("polytope", bytes);
}
