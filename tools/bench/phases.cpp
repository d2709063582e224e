// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "phases.h"

#include <csignal>
#include <optional>
#include <vector>

#include "lab/error.h"
#include "lab/text.h"
#include "report/figures.h"

namespace t3bench {
namespace {

using t3lab::Error;

constexpr t3lab::Seconds kPatience{400};
constexpr const char* kTrace = "/tmp/t3cost.trace";

// The name of its phase, or nothing if the program has ended instead.
std::optional<std::string> await_meeting(t3lab::Lab& lab, const t3lab::Job& job,
                                         const std::string& output, int number) {
  const std::string opening = "meeting " + std::to_string(number) + " ";
  const auto end_of_name = [&] { return output.find('.', output.find(opening)); };
  const auto is_over = [&] { return job.status() || end_of_name() != std::string::npos; };
  if (!lab.serve_until(is_over, t3lab::Deadline(kPatience))) {
    throw t3lab::Timeout("t3cost is stuck\n" + output);
  }
  if (job.status()) return std::nullopt;
  const size_t start = output.find(opening) + opening.size();
  return output.substr(start, end_of_name() - start);
}

// The lines between each pair of getppid() calls.
std::vector<int> count_system_calls(const std::string& trace) {
  std::vector<int> counts;
  bool inside = false;
  for (const std::string_view line : t3lab::complete_lines(trace)) {
    if (line.starts_with("getppid(")) {
      inside = !inside;
      if (inside) counts.push_back(0);
    } else if (inside) {
      ++counts.back();
    }
  }
  return counts;
}

}  // namespace

std::map<std::string, Costs> run_phases(t3lab::Lab& lab, int port, const std::string& suites,
                                        Tracing tracing) {
  const std::string command = "t3cost $A " + std::to_string(port) + " ";
  const std::string tracer = std::string("strace -e verbose=none -o ") + kTrace + " ";
  t3lab::Job server = lab.a().start("exec " + command);
  lab.a().wait_for_listener(port, &server);
  std::string output;
  t3lab::Job client =
      lab.b().start_on_terminal((tracing == Tracing::strace ? tracer : "") + command + suites,
                                [&](std::string_view more) { output += more; });

  std::map<std::string, Costs> phases;
  std::vector<std::string> order;
  for (int meeting = 1; const auto name = await_meeting(lab, client, output, meeting); ++meeting) {
    const bool begins = meeting % 2 == 1;
    if (begins) order.push_back(*name);
    for (const auto& [counter, value] : lab.b().card().counters()) {
      phases[*name][counter] += (begins ? -1.0 : 1.0) * static_cast<double>(value);
    }
    client.type("\n");
  }
  if (client.status() != 0) throw Error("t3cost " + suites + " failed\n" + output);
  server.signal(SIGTERM);
  server.wait();

  for (const auto& [path, value] : parse_figures(output)) {
    const size_t slash = path.find('/');
    phases[path.substr(0, slash)][path.substr(slash + 1)] = value;
  }
  if (tracing == Tracing::off) return phases;
  const std::vector<int> calls = count_system_calls(lab.b().check(std::string("cat ") + kTrace));
  if (calls.size() != order.size()) throw Error("strace did not see every phase");
  for (size_t i = 0; i < order.size(); ++i) phases[order[i]]["system_calls"] = calls[i];
  return phases;
}

}  // namespace t3bench
