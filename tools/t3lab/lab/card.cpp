// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/card.h"

#include <sys/resource.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <sstream>

#include "lab/error.h"
#include "lab/text.h"

namespace t3lab {
namespace {

void add_each(Arguments& arguments, const char* option, const std::vector<std::string>& values) {
  for (const std::string& value : values) arguments.insert(arguments.end(), {option, value});
}

}  // namespace

Card::Card(Setup setup) : setup_(std::move(setup)) {
  const std::string control = setup_.socket_prefix + ".control";
  Arguments arguments{setup_.program, "--vfio-socket", vfio_socket(), "--control-socket",
                      control,        "--mac",         setup_.mac};
  add_each(arguments, "--wire", setup_.wires);
  add_each(arguments, "--set", setup_.switches);
  if (!setup_.pcap.empty()) add_each(arguments, "--pcap", {setup_.pcap});
  for (const std::string& setting : setup_.switches) note_tolerance(setting);

  {
    auto [ours, theirs] = socket_pair();
    const Fd errors = open_log(setup_.log);
    process_ = std::make_unique<Process>(
        arguments, Process::Files{.output = theirs.get(), .errors = errors.get()});
    output_ = LineChannel(std::move(ours), setup_.name);
  }
  // Guests spin while they wait for the card. Without the privilege, they are only slower.
  setpriority(PRIO_PROCESS, process_->pid(), -5);

  if (output_.receive(Deadline(kDefaultTimeout)) != "ready") {
    throw Error(setup_.name + " did not start: " + last_lines(log(), 1));
  }
  control_ = LineChannel(connect_unix(control), setup_.name);
}

void Card::check_switches(const std::vector<std::string>& switches) {
  Arguments arguments{"t3emu", "--check"};
  add_each(arguments, "--set", switches);
  const Result result = run_program(arguments);
  if (result.status != 0) throw BadConfig("--emu: " + last_lines(result.output, 1));
}

std::string Card::command(const std::string& line) {
  control_.send(line);
  const std::optional<std::string> reply = control_.receive(Deadline(kDefaultTimeout));
  if (!reply) throw Error(setup_.name + " has ended\n" + last_lines(log(), 20));
  if (nlohmann::json::parse(*reply).contains("error")) {
    throw Error(setup_.name + " refused '" + line + "': " + *reply);
  }
  return *reply;
}

std::map<std::string, uint64_t> Card::counters() {
  return nlohmann::json::parse(command("counters")).get<std::map<std::string, uint64_t>>();
}

uint64_t Card::counter(const std::string& name) {
  const auto all = counters();
  const auto found = all.find(name);
  if (found == all.end()) throw Error("the emulator has no counter " + name);
  return found->second;
}

void Card::set(const std::string& key_equals_value) {
  command("set " + key_equals_value);
  note_tolerance(key_equals_value);
}

void Card::note_tolerance(const std::string& setting) {
  const size_t equals = setting.find('=');
  const std::string key = setting.substr(0, equals);
  if (key != "expect" && key != "allow") return;
  std::istringstream names(setting.substr(equals + 1));
  for (std::string name; std::getline(names, name, ',');) tolerated_.insert(name);
}

std::string Card::log() const { return read_file(setup_.log); }

std::optional<std::string> Card::fault() {
  constexpr std::string_view kMark = "violation: ";
  const std::optional<int> status = process_->wait(Deadline(Seconds(0)));
  const std::string text = log();
  for (const std::string_view line : complete_lines(text)) {
    if (!contains(line, kMark)) continue;
    const std::string_view violation = line.substr(line.find(kMark) + kMark.size());
    const std::string_view name = violation.substr(0, violation.find(':'));
    if (!tolerated_.contains(name) && !tolerated_.contains("all")) {
      return setup_.name + " saw a violation: " + std::string(violation);
    }
  }
  if (!status || (stopped_ && status == 0)) return std::nullopt;
  return setup_.name + " ended with status " + std::to_string(*status) + ": " + last_lines(text, 1);
}

void Card::stop() {
  stopped_ = true;
  process_->signal(SIGTERM);
  if (process_->wait(Deadline(kDefaultTimeout))) return;
  process_->signal(SIGKILL);
  process_->wait(Deadline(kDefaultTimeout));
}

}  // namespace t3lab
