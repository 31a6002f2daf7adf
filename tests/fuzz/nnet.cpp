#include "io/nnet.hpp"

#include "fuzz.hpp"

void cinch::fuzz(std::string_view bytes) {
  for (const bool physical : {false, true}) run_once(parse_nnet("model.nnet", bytes, physical));
}
