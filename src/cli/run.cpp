#include "cli/run.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

#include "cinch/error.hpp"
#include "cli/console.hpp"
#include "io/file.hpp"

namespace cinch::cli {
namespace {

/// How long the work has to stop by itself, in seconds.
constexpr double kGrace = 0.25;
constexpr double kRedrawSeconds = 0.2;
constexpr std::chrono::milliseconds kWatchPeriod(20);

/// Global because a signal handler can reach nothing else.
std::atomic<bool> interrupted = false;
static_assert(std::atomic<bool>::is_always_lock_free);

Run* running = nullptr;  ///< Likewise for the handler of `std::terminate`.

void on_signal(int /*signal*/) { interrupted = true; }

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void Run::execute() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  // Where memory or threads run out, TBB and HiGHS may throw on a thread that nothing catches on.
  running = this;
  std::set_terminate([] { running->abandon(); });
  try {
    std::thread([this] { watch(); }).detach();
    work();
  } catch (const std::exception&) {
    abandon();
  }
  mutex_.lock();
  finish(Ending::returned);
}

void Run::abandon() {
  // A thread that fails inside a hook holds the lock already.
  mutex_.lock();
  erase_status();
  attempt([] {
    if (const std::exception_ptr error = std::current_exception()) std::rethrow_exception(error);
    throw Error("the run was aborted");
  });
  attempt([&] { failed(); });
  std::_Exit(kExitFailure);
}

const std::atomic<bool>* Run::interrupt() { return &interrupted; }

bool Run::on_terminal() { return isatty(STDERR_FILENO) != 0; }

bool Run::attempt(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const std::exception& error) {
    print_error(error);
    return false;
  }
}

double Run::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Run::say(std::string_view text) {
  const auto held = lock();
  erase_status();
  print_note(text);
}

void Run::watch() {
  const bool drawn = on_terminal();
  double stop_at = timeout_;
  double redraw_at = kRedrawSeconds;
  while (true) {
    std::this_thread::sleep_for(kWatchPeriod);
    const auto held = lock();
    const double now = seconds();
    if (interrupted) stop_at = std::min(stop_at, now);
    if (now >= stop_at + kGrace)
      finish(stop_at == timeout_ ? Ending::timed_out : Ending::interrupted);
    if (drawn && now >= redraw_at) {
      print_note(fmt::format("\r{}\x1b[K", status().substr(0, terminal_columns() - 1)));
      status_shown_ = true;
      redraw_at = now + kRedrawSeconds;
    }
  }
}

void Run::finish(Ending ending) {
  erase_status();
  bool good = false;
  attempt([&] { good = report(ending); });
  if (!good) std::_Exit(kExitFailure);
  std::_Exit(as_expected() ? 0 : kExitUnmet);
}

void Run::erase_status() {
  if (std::exchange(status_shown_, false)) print_note("\r\x1b[K");
}

void check_output(const std::string& output, std::initializer_list<std::string> inputs) {
  if (output.empty()) return;
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(input, output, missing)) {
      throw Error(fmt::format("{}: the result would overwrite this input", input));
    }
  }
  check_writable(output);
}

void check_distinct(const std::string& first, const std::string& second) {
  const auto normal = [](const std::string& name) {
    return std::filesystem::absolute(name).lexically_normal();
  };
  if (!first.empty() && !second.empty() && normal(first) == normal(second))
    throw Error(fmt::format("{}: two outputs would go to this one file", first));
}

}  // namespace cinch::cli
