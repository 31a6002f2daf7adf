#pragma once

#include <mutex>

#include "bindings/common.hpp"
#include "cli/values.hpp"

namespace cinch::python {

/// One call into the engine: its keyword options, and the way to stop it.
class Call {
 public:
  /// Values are text, but for tensors and callbacks. `should_stop` is a callable or None.
  explicit Call(const nb::dict& options = {}, nb::handle should_stop = nb::none());

  /// If the option is given, stores `parse(text)`. An `Error` then names the option.
  template <class Value, class Parse>
  void take(const char* name, Value& value, Parse parse) {
    take(name, [&](nb::handle given) { value = parse(text_of(given)); });
  }
  void take_run_options(auto& settings) {
    take("timeout", settings.timeout, cli::parse_seconds);
    take("threads", settings.threads, cli::parse_threads);
    take("arithmetic", settings.arithmetic, cli::parse_arithmetic);
    take("device", settings.device, std::identity());
  }
  /// Those of `robust`, and the interrupt.
  void take_engine_options(Options& options);
  /// Those of `verify`, the interrupt and the callbacks.
  Options take_options();
  /// Throws `Error` if an option has not been taken.
  void reject_others() const;

  [[nodiscard]] const std::atomic<bool>* interrupt() const { return &interrupt_; }

  /// Does the work without the GIL. Ctrl-C, or any exception from a callback, sets the interrupt,
  /// and is raised once the work has ended.
  template <class Work>
  auto run(const Work& work) {
    std::optional<decltype(work())> result;
    supervise([&] { result.emplace(work()); });
    return std::move(*result);
  }
  void supervise(const std::function<void()>& work);

 private:
  static std::string text_of(nb::handle given);
  void take(const char* name, const std::function<void(nb::handle)>& store);
  void take_weights(const char* name, std::filesystem::path& model,
                    std::vector<WeightTensor>& tensors);
  void deliver_messages();

  nb::dict options_;
  nb::handle should_stop_;
  nb::object log_;
  std::atomic<bool> interrupt_ = false;
  std::mutex mutex_;  ///< For the messages.
  std::vector<std::string> lines_;
  std::vector<std::string> warnings_;
};

}  // namespace cinch::python
