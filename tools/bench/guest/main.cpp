// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// t3cost ADDRESS PORT: accepts connections until it is ended.
// t3cost ADDRESS PORT SUITE...: measures, against such a server. See phases.h for the host's part.
#include <sys/resource.h>

#include <cstdio>
#include <map>
#include <span>

#include "guest/links.h"
#include "guest/suites.h"
#include "harness/wait.h"

namespace t3bench {
namespace {

using t3verbs::check;

// Each connection has an event channel.
void allow_many_files() {
  rlimit files{};
  check(getrlimit(RLIMIT_NOFILE, &files), "getrlimit");
  files.rlim_cur = files.rlim_max;
  check(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
}

[[noreturn]] void serve(const t3verbs::Address& address) {
  t3verbs::CmId listener;
  check(listener.try_listen(address), "rdma_listen");
  Links links(listener.get()->verbs);
  for (;;) links.accept(listener.expect(RDMA_CM_EVENT_CONNECT_REQUEST));
}

void measure(const t3verbs::Address& server, std::span<char*> names) {
  const std::map<std::string, void (*)(Client&)> suites{
      {"posting", measure_posting},
      {"arming", measure_arming},
      {"scale", measure_scale},
      {"kernel", measure_kernel},
      {"registration", measure_registration},
      {"large_registration", measure_large_registration},
      {"overlap", measure_overlap},
  };
  t3verbs::CmId route;
  route.resolve(server);
  ibv_context* context = route.get()->verbs;
  Client client{context, server, Phases(ibv_get_device_name(context->device))};
  for (const std::string name : names) {
    if (!suites.contains(name)) t3verbs::fail("there is no suite " + name);
    suites.at(name)(client);
  }
}

}  // namespace
}  // namespace t3bench

int main(int argc, char** argv) {
  if (argc < 3) {
    std::fprintf(stderr, "usage: t3cost ADDRESS PORT [SUITE...]\n");
    return 2;
  }
  try {
    t3verbs::set_patience(std::chrono::minutes(10));
    t3bench::allow_many_files();
    const t3verbs::Address address(argv[1], std::stoi(argv[2]));
    if (argc == 3) t3bench::serve(address);
    t3bench::measure(address, {argv + 3, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "t3cost: %s\n", error.what());
    return 1;
  }
}
