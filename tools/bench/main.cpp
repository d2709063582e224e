// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// `make bench`. Runs in the lab root, at the top of the checkout.
#include <glob.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "lab/error.h"
#include "parts.h"

namespace t3bench {
namespace {

using t3lab::Device;
using t3lab::Error;

constexpr const char* kResultsFile = "build/bench.json";
// For a region of 1 GiB in small pages, beside one in huge pages.
constexpr int kMemoryMib = 3072;

std::string provider_path() {
  if (const char* chosen = std::getenv("T3_PROVIDER")) return chosen;
  glob_t found{};
  const bool is_built = glob("build/provider/libcxgb3-*.so", 0, nullptr, &found) == 0;
  std::string path = is_built ? found.gl_pathv[0] : "";
  globfree(&found);
  if (!is_built) throw Error("the provider is not built: run ./t3lab build provider");
  return path;
}

int runs() {
  const char* chosen = std::getenv("T3_RUNS");
  const long count = chosen != nullptr ? std::strtol(chosen, nullptr, 10) : 5;
  if (count < 1 || count > 1000) throw Error("T3_RUNS must be a number from 1 to 1000");
  return static_cast<int>(count);
}

// Figures from guests that warned, or from a card that was misused, do not count.
void require_health(t3lab::Lab& lab) {
  if (const auto fault = lab.fault()) throw Error(*fault);
}

void run(const std::set<std::string>& parts) {
  const int run_count = runs();
  Results results;
  if (parts.contains("cpu")) {
    bench_cpu(results, provider_path());
    results.merge_into(kResultsFile);
  }
  if (!parts.contains("costs") && !parts.contains("lab")) return;

  t3lab::Lab t3({.memory_mib = kMemoryMib});
  t3.boot();
  if (parts.contains("costs")) {
    bench_costs(results, t3);
    require_health(t3);
    results.merge_into(kResultsFile);
  }
  if (parts.contains("lab")) {
    t3lab::Lab siw({.a = Device::siw, .b = Device::siw});
    siw.boot();
    bench_end_to_end(results, t3, siw, run_count);
    require_health(t3);
    require_health(siw);
    results.merge_into(kResultsFile);
    siw.shut_down();
  }
  t3.shut_down();
}

}  // namespace
}  // namespace t3bench

int main(int argc, char** argv) {
  const std::set<std::string> known{"costs", "cpu", "lab"};
  const std::set<std::string> parts(argv + 1, argv + argc);
  if (parts.empty() || !std::ranges::includes(known, parts)) {
    std::fprintf(stderr, "usage: t3bench cpu|costs|lab...\n");
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  try {
    t3bench::run(parts);
    std::printf("\nThe figures are in %s.\n", t3bench::kResultsFile);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "t3bench: %s\n", error.what());
    return 1;
  }
}
