#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <mutex>
#include <string>
#include <string_view>

namespace cinch::cli {

/// A command's work on the calling thread, and a watchdog on another, which holds it to the time
/// limit and to Ctrl-C even while it reads a file or is inside a long step.
///
/// Whichever thread ends the run keeps the lock until the process exits, so the other can print
/// nothing more. Every hook but `work` is called with that lock held.
class Run {
 public:
  explicit Run(double timeout) : timeout_(timeout) {}
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  virtual ~Run() = default;

  /// Works, reports exactly once and ends the process, without waiting for any teardown.
  [[noreturn]] void execute();

 protected:
  /// The last two mean that `work` did not stop by itself, and is still running.
  enum class Ending : std::uint8_t { returned, timed_out, interrupted };

  /// Must hold `lock()` to change anything that the other hooks read.
  virtual void work() = 0;
  /// Returns whether all went well.
  virtual bool report(Ending ending) = 0;
  /// One line for a terminal, with no newline.
  [[nodiscard]] virtual std::string status() const = 0;
  /// Called after an exception from `work` has been printed.
  virtual void failed() {}
  /// Asked after a good report. If false, the exit status says so.
  [[nodiscard]] virtual bool as_expected() const { return true; }

  /// Becomes true on SIGINT or SIGTERM.
  static const std::atomic<bool>* interrupt();
  /// Whether stderr is one, and so shows the status line.
  static bool on_terminal();
  /// Runs a step of the report, so that one that fails does not cost the others.
  static bool attempt(const std::function<void()>& step);

  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }
  [[nodiscard]] double seconds() const;
  /// Prints a note. Only for `work`, since it takes the lock.
  void say(std::string_view text);

 private:
  [[noreturn]] void watch();
  [[noreturn]] void finish(Ending ending);
  /// Reports the exception at hand, and ends the process.
  [[noreturn]] void abandon();
  void erase_status();

  double timeout_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::recursive_mutex mutex_;  ///< Guards all output.
  bool status_shown_ = false;
};

/// Throws `Error` if `output` is one of the inputs, or cannot be written. An empty name passes.
void check_output(const std::string& output, std::initializer_list<std::string> inputs);
/// Throws `Error` if two outputs have one name.
void check_distinct(const std::string& first, const std::string& second);

}  // namespace cinch::cli
