// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The base of the fault tests: t3load on both hosts, and the check that nothing is left over.
#pragma once

#include <gmock/gmock.h>

#include <csignal>
#include <string>

#include "fixture.h"
#include "resources.h"

namespace t3lab {

class LoadTest : public SystemTest {
 protected:
  static constexpr Seconds kLong{1800};

  struct Server {
    int port;
    std::string endpoint;  // "ADDRESS PORT"
    Job job;
  };

  static Server serve(Host& host) {
    const int port = fresh_port();
    const std::string endpoint = host.address() + " " + std::to_string(port);
    Job job = host.start("ulimit -n 65536; exec t3load serve " + endpoint);
    job.wait_for_output("listening");
    return {port, endpoint, std::move(job)};
  }

  static void stop(Server& server) {
    server.job.signal(SIGKILL);
    server.job.wait();
  }

  static Job start_busy(Host& host, const Server& server, int connections, int bytes = 16384) {
    Job job = host.start("exec t3load busy " + server.endpoint + " " + std::to_string(connections) +
                         " " + std::to_string(bytes));
    job.wait_for_output("busy", Seconds(180));
    return job;
  }

  // Waits until a whole round that began after this call has succeeded.
  static void expect_progress(Job& busy) {
    const size_t before = occurrences(busy.output(), "still going");
    std::string proof;
    for (size_t i = 0; i <= before; i++) proof += "still going\n";
    busy.signal(SIGUSR1);
    busy.wait_for_output(proof, Seconds(120));
  }

  static void expect_clean_end(Job& busy) {
    busy.signal(SIGTERM);
    const Result result = busy.wait(Seconds(120));
    EXPECT_TRUE(succeeded(result));
    EXPECT_THAT(result.output, testing::HasSubstr("requests succeeded"));
  }

  static std::string cycle(const Server& server, int connections, int bytes, int rounds,
                           int times) {
    std::string command = "t3load cycle " + server.endpoint;
    for (const int number : {connections, bytes, rounds, times}) {
      command += " " + std::to_string(number);
    }
    return command;
  }

  // The number behind @name in a text of "name number" pairs.
  static long figure(const std::string& text, const std::string& name) {
    const size_t at = text.find(name + " ");
    if (at == std::string::npos) throw Error("no " + name + " in: " + text);
    return std::stol(text.substr(at + name.size()));
  }

  // In the driver's own books, and in the card's.
  static void expect_nothing_in_use(Host& host) {
    if (host.device() != Device::t3) return;
    wait_for_resources(host);
    const auto card_is_empty = [&] {
      const auto counters = host.card().counters();
      return counters.at("live_tids") + counters.at("live_listeners") + counters.at("live_qps") +
                 counters.at("live_tpt_entries") ==
             0;
    };
    // The last releases may still be on their way to the card.
    for (const Deadline deadline(Seconds(30)); !card_is_empty();) {
      ASSERT_FALSE(deadline.passed()) << host.card().command("counters");
      host.check("true");
    }
  }

  static void expect_nothing_in_use(Lab& lab) {
    expect_nothing_in_use(lab.a());
    expect_nothing_in_use(lab.b());
  }
};

}  // namespace t3lab
