// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What each of the provider's calls costs the processor.
#include <array>
#include <set>

#include "lab/error.h"
#include "lab/process.h"
#include "lab/text.h"
#include "parts.h"
#include "report/callgrind.h"
#include "report/table.h"

namespace t3bench {
namespace {

constexpr const char* kCaller = "t3bench-calls";
constexpr const char* kCallerPath = "build/bin/t3bench-calls";
constexpr const char* kCallgrindFile = "build/bench.callgrind";

struct Call {
  const char* key;
  const char* description;
  int old_provider;  // rdma-core's last libcxgb3, built with gcc 12
  int goal;
};

constexpr auto kCalls = std::to_array<Call>({
    {"send", "post_send, one signalled send", 183, 90},
    {"send_chain", "post_send, chain of 16, each", 126, 50},
    {"write_inline", "post_send, 32-byte inline write", 212, 100},
    {"recv", "post_recv, one segment", 151, 75},
    {"poll_send", "poll_cq, one send completion", 228, 110},
    {"poll_recv", "poll_cq, one receive completion", 224, 110},
    {"poll_batch", "poll_cq, 16 at once, each", 178, 60},
    {"poll_empty", "poll_cq, empty", 78, 20},
});

constexpr std::array kVariants{"classic", "unlocked", "extended", "extended_unlocked", "1000_qps"};

std::string run(const t3lab::Arguments& arguments) {
  const t3lab::Result result = t3lab::run_program(arguments);
  if (result.status != 0) throw t3lab::Error(arguments[0] + " failed\n" + result.output);
  return result.output;
}

// The classic calls stand directly under `unit`, the others under "UNIT_VARIANT".
std::string path_of(const std::string& unit, const std::string& variant_and_key) {
  const std::string classic = "classic/";
  if (variant_and_key.starts_with(classic))
    return unit + "/" + variant_and_key.substr(classic.size());
  return unit + "_" + variant_and_key;
}

std::map<std::string, Profile> count_instructions(Results& results, const std::string& provider) {
  run({"valgrind", "--tool=callgrind", "--collect-atstart=no", "--combine-dumps=yes",
       "--compress-strings=no", "--compress-pos=no",
       std::string("--callgrind-out-file=") + kCallgrindFile, kCallerPath, provider});
  auto profiles = parse_callgrind(t3lab::read_file(kCallgrindFile), kCaller);
  for (const auto& [name, profile] : profiles) {
    double total = 0;
    for (const auto& [file, instructions] : profile) total += instructions;
    results.set_positive(path_of("instructions", name), total);
  }
  return profiles;
}

void print_goals(const Results& results) {
  std::vector<Row> rows{{"Call", "Old provider", "Goal", "Instructions", "", "ns"}};
  for (const Call& call : kCalls) {
    const double instructions = results.at(std::string("instructions/") + call.key);
    rows.push_back({call.description, decimal(call.old_provider), decimal(call.goal),
                    decimal(instructions, 1), verdict(instructions <= call.goal),
                    decimal(results.at(std::string("nanoseconds/") + call.key), 1)});
  }
  print_table(
      "The provider's calls, locks included, on rings in ordinary memory.\nThe old provider's "
      "counts are given, not measured here.",
      rows);
}

void print_variants(const Results& results) {
  std::vector<Row> rows{
      {"Call", "Classic", "Unlocked", "Extended", "Extended, unlocked", "1,000 QPs"}};
  for (const Call& call : kCalls) {
    Row& row = rows.emplace_back(Row{call.description});
    for (const std::string variant : kVariants) {
      const std::string name = variant + "/" + call.key;
      row.push_back(!results.has(path_of("instructions", name))
                        ? "-"
                        : decimal(results.at(path_of("instructions", name))) + " / " +
                              decimal(results.at(path_of("nanoseconds", name)), 1));
    }
  }
  print_table("Instructions / nanoseconds, by interface.", rows);
}

void print_profiles(const std::map<std::string, Profile>& profiles) {
  Row headings{"File"};
  std::set<std::string> files;
  for (const Call& call : kCalls) {
    headings.emplace_back(call.key);
    for (const auto& [file, instructions] : profiles.at(std::string("classic/") + call.key)) {
      files.insert(file);
    }
  }
  std::vector<Row> rows{headings};
  for (const std::string& file : files) {
    Row& row = rows.emplace_back(Row{file});
    for (const Call& call : kCalls) {
      const Profile& profile = profiles.at(std::string("classic/") + call.key);
      row.push_back(profile.contains(file) ? decimal(profile.at(file), 1) : "");
    }
  }
  print_table("Where the classic calls' instructions go.", rows);
}

}  // namespace

void bench_cpu(Results& results, const std::string& provider) {
  const std::map<std::string, Profile> profiles = count_instructions(results, provider);
  for (const auto& [name, nanoseconds] : parse_figures(run({kCallerPath, provider}))) {
    results.set_positive(path_of("nanoseconds", name), nanoseconds);
  }
  print_goals(results);
  print_variants(results);
  print_profiles(profiles);
}

}  // namespace t3bench
