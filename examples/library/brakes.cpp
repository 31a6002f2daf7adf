// Asks two questions about the cruise controller. Run it with the path of examples/cruise.onnx.
#include <cinch/loaded_model.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  const cinch::LoadedModel model(argc > 1 ? argv[1] : "cruise.onnx");
  const auto gap = cinch::Expression::input(0);
  const auto speed = cinch::Expression::input(1);
  const auto closing = cinch::Expression::input(2);
  const auto acceleration = cinch::Expression::output(0);
  const cinch::Condition approaching =
      gap >= 0 && speed >= 20 && speed <= 40 && closing >= 1 && closing <= 10;

  for (const double near : {20, 50}) {
    const cinch::Result result =
        cinch::prove(model, approaching && gap <= near, acceleration < 0, {.timeout = 30});
    std::cout << "within " << near << " m it ";
    if (result.verdict == cinch::Verdict::unsat) {
      std::cout << "always brakes\n";
    } else if (result.witness) {
      std::cout << "may not brake, as at a gap of " << result.witness->inputs[0] << " m\n";
    } else {
      std::cout << "is undecided\n";
    }
  }
} catch (const cinch::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
