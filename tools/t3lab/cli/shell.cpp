// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <sys/ioctl.h>
#include <termios.h>

#include <array>

#include "cli/actions.h"
#include "lab/error.h"

namespace t3lab {
namespace {

constexpr char kSwitchKey = 0x1d;  // Ctrl-]

class RawTerminal {
 public:
  RawTerminal() : active_(tcgetattr(STDIN_FILENO, &saved_) == 0) {
    termios raw = saved_;
    cfmakeraw(&raw);
    if (active_) tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  }
  RawTerminal(const RawTerminal&) = delete;
  RawTerminal& operator=(const RawTerminal&) = delete;
  ~RawTerminal() {
    if (active_) tcsetattr(STDIN_FILENO, TCSADRAIN, &saved_);
  }

 private:
  termios saved_{};
  bool active_;
};

std::string shell_command() {
  winsize size{24, 80, 0, 0};
  ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
  return "stty rows " + std::to_string(size.ws_row) + " cols " + std::to_string(size.ws_col) +
         R"(; TERM=xterm PS1='\h:\w# ' exec bash --norc -i)";
}

// A shell on each host, sharing one terminal. The hidden one's output waits for its turn.
class Shells {
 public:
  explicit Shells(Lab& lab) : jobs_{start(lab.a(), 0), start(lab.b(), 1)} {}

  [[nodiscard]] std::optional<int> status() const { return jobs_.at(shown_).status(); }
  [[nodiscard]] int input() const { return input_; }

  void forward_keys() {
    pollfd readable{input_, POLLIN, 0};
    if (poll(&readable, 1, 0) <= 0) return;
    std::array<char, 256> keys{};
    const ssize_t size = read(input_, keys.data(), keys.size());
    if (size <= 0) {
      input_ = -1;
      jobs_.at(shown_).type("\nexit\n");
      return;
    }
    std::string_view rest(keys.data(), size);
    for (size_t end = 0; (end = rest.find(kSwitchKey)) != std::string_view::npos;) {
      jobs_.at(shown_).type(rest.substr(0, end));
      rest.remove_prefix(end + 1);
      switch_host();
    }
    jobs_.at(shown_).type(rest);
  }

 private:
  Job start(Host& host, size_t index) {
    return host.start_on_terminal(shell_command(), [this, index](std::string_view data) {
      if (index == shown_) {
        write_all(STDOUT_FILENO, data);
      } else {
        hidden_output_ += data;
      }
    });
  }

  void switch_host() {
    shown_ = 1 - shown_;
    write_all(STDOUT_FILENO, shown_ == 0 ? "\r\n[host a]\r\n" : "\r\n[host b]\r\n");
    write_all(STDOUT_FILENO, std::exchange(hidden_output_, {}));
  }

  int input_ = STDIN_FILENO;
  size_t shown_ = 0;
  std::string hidden_output_;
  std::array<Job, 2> jobs_;
};

}  // namespace

void run_shells(Lab& lab, const Options& options) {
  write_all(STDERR_FILENO, "t3lab: on host a; Ctrl-] changes host, and exit ends both\n");
  const RawTerminal terminal;
  Shells shells(lab);
  const Deadline deadline(options.timeout);
  while (!shells.status()) {
    const int input = shells.input();
    const auto step = [&] {
      shells.forward_keys();
      return shells.status() || shells.input() != input;
    };
    if (!lab.serve_until(step, deadline, input)) throw Timeout("the shell " + deadline.describe());
  }
  const int status = shells.status().value_or(0);
  if (status != 0) throw Error("the shell exited with status " + std::to_string(status));
}

}  // namespace t3lab
