// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <list>

#include "cli/actions.h"
#include "lab/error.h"
#include "lab/text.h"

namespace t3lab {
namespace {

// A command whose output goes to ours, each line with its host's name in front.
class Command {
 public:
  Command(Host& host, const std::string& text)
      : host_(host.name()),
        job_(host.start(text, [this](std::string_view data) { print(data); })) {}
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command() {
    if (!pending_.empty()) print("\n");
  }

  [[nodiscard]] bool ended() const { return job_.status().has_value(); }
  [[nodiscard]] int status() const { return job_.status().value_or(0); }
  [[nodiscard]] const std::string& host() const { return host_; }

 private:
  void print(std::string_view data) {
    pending_ += data;
    if (!contains(data, "\n")) return;
    std::string text;
    for (const std::string_view line : complete_lines(pending_)) {
      text.append(host_).append(": ").append(line).append("\n");
    }
    pending_.erase(0, pending_.rfind('\n') + 1);
    write_all(STDOUT_FILENO, text);
  }

  std::string host_;
  std::string pending_;
  Job job_;
};

void add_cause(std::string& causes, const std::string& cause) {
  causes += (causes.empty() ? "" : ", and ") + cause;
}

}  // namespace

void run_commands(Lab& lab, const Options& options) {
  std::list<Command> commands;
  commands.emplace_back(lab.a(), options.command_a);
  if (options.command_b) commands.emplace_back(lab.b(), *options.command_b);

  const Deadline deadline(options.timeout);
  lab.serve_until([&] { return std::ranges::all_of(commands, &Command::ended); }, deadline);

  std::string causes;
  for (const Command& command : commands) {
    const std::string subject = "the command on host " + command.host();
    if (!command.ended()) {
      add_cause(causes, subject + " " + deadline.describe());
    } else if (command.status() != 0) {
      add_cause(causes, subject + " exited with status " + std::to_string(command.status()));
    }
  }
  if (!causes.empty()) throw Error(causes);
}

}  // namespace t3lab
