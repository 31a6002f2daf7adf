// Result files of either version.
#include "fuzz.hpp"
#include "io/vnnlib.hpp"
#include "io/witness_file.hpp"

void cinch::fuzz(std::string_view bytes) {
  static const Property kProperty = parse_vnnlib(
      "property", "(declare-network f (declare-input X real [1,2]) (declare-output Y real []))");
  const std::filesystem::path path = as_file(bytes);
  unless_refused([&] { read_witness(path, 3, 1); });
  read_assignment(path, kProperty);
}
