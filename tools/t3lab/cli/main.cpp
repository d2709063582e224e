// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What `./t3lab run` and `./t3lab shell` start inside the lab root.
#include <cstdio>

#include "cli/actions.h"
#include "lab/error.h"

namespace t3lab {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

// Evidence first, so that the last line names the causes.
void report(const std::vector<std::string>& failures, const Lab& lab) {
  std::string causes;
  for (const std::string& failure : failures) {
    const size_t end = failure.find('\n');
    if (end != std::string::npos) std::fprintf(stderr, "%s\n", failure.c_str() + end + 1);
    causes += failure.substr(0, end) + "; ";
  }
  std::fprintf(stderr, "t3lab: %slogs are in %s\n", causes.c_str(),
               outside_path(lab.log_directory()).c_str());
}

int run_lab(const Options& options) {
  Lab lab(options.config);
  std::vector<std::string> failures;
  try {
    std::fprintf(stderr, "t3lab: booting hosts a and b\n");
    lab.boot();
    (options.interactive ? run_shells : run_commands)(lab, options);
  } catch (const Error& error) {
    failures.emplace_back(error.what());
  }
  lab.shut_down();

  if (const auto fault = lab.fault()) {
    const std::string cause = fault->substr(0, fault->find('\n'));
    std::erase_if(failures, [&](const std::string& known) { return known.starts_with(cause); });
    failures.insert(failures.begin(), *fault);
  }
  if (failures.empty()) return 0;
  report(failures, lab);
  return kFailed;
}

}  // namespace
}  // namespace t3lab

int main(int argc, char** argv) {
  try {
    const t3lab::Options options = t3lab::parse_options(argc, argv);
    return options.check_only ? 0 : t3lab::run_lab(options);
  } catch (const t3lab::BadConfig& error) {
    std::fprintf(stderr, "t3lab: %s\n", error.what());
    return t3lab::kBadUsage;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "t3lab: %s\n", error.what());
    return t3lab::kFailed;
  }
}
