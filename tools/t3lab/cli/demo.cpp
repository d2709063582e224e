// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// `make demo`: stock RDMA programs between two guests, through the driver and the provider.
#include <cstdio>

#include "lab/error.h"
#include "lab/lab.h"
#include "lab/perftest.h"
#include "lab/text.h"

namespace t3lab {
namespace {

using std::to_string;

class Demo {
 public:
  explicit Demo(Lab& lab) : lab_(lab) {}

  void show_device() { std::printf("\n$ ibv_devinfo\n%s", lab_.a().check("ibv_devinfo").c_str()); }

  void show_rping() {
    const std::string options = "-a $A -V -C 100 -S 65535";
    std::printf("$ rping -s %s    # on a\n$ rping -c %s    # on b\n", options.c_str(),
                options.c_str());
    exchange("rping -s " + options, "rping -c " + options);
    std::printf("100 round trips of 65535 bytes, each read, written back and compared.\n");
  }

  void show_perftest() {
    std::printf(
        "\nperftest. These are lab timings, of emulated guests and cards, not a T3's speed.\n"
        "%-10s %22s %26s\n",
        "operation", "latency, 2 bytes (us)", "bandwidth, 64 KiB (MiB/s)");
    for (const std::string operation : {"send", "write", "read"}) {
      const double latency = perftest("ib_" + operation + "_lat -s 2 -n 200").fifth;
      const double bandwidth = perftest("ib_" + operation + "_bw -s 65536 -n 2000").fourth;
      std::printf("%-10s %22.1f %26.1f\n", operation.c_str(), latency, bandwidth);
    }
  }

 private:
  // Returns the client's output.
  std::string exchange(const std::string& server, const std::string& client) {
    const std::string port = " -p " + to_string(++port_);
    Job serving = lab_.a().start(server + port);
    lab_.a().wait_for_listener(port_, &serving);
    std::string output = lab_.b().check(client + port);
    const Result served = serving.wait();
    if (served.status != 0) throw Error(server + " failed\n" + served.output);
    return output;
  }

  PerftestRow perftest(const std::string& test) {
    const std::string server = test + " -R -F -d $DEV";
    const std::string output = exchange(server, server + " $A");
    const std::vector<PerftestRow> rows = parse_perftest(output);
    if (rows.empty()) throw Error(test + " printed no result\n" + output);
    return rows.front();
  }

  Lab& lab_;
  int port_ = 20000;
};

}  // namespace
}  // namespace t3lab

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::optional<t3lab::Lab> lab;
  try {
    lab.emplace(t3lab::Config{});
    std::printf("Booting two guests, each with an emulated Chelsio T3.\n");
    lab->boot();
    t3lab::Demo demo(*lab);
    demo.show_device();
    demo.show_rping();
    demo.show_perftest();
    lab->shut_down();
    if (const auto fault = lab->fault()) throw t3lab::Error(*fault);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "t3lab: %s\n", error.what());
    if (!lab) return 1;
    std::fprintf(stderr, "t3lab: logs are in %s\n",
                 t3lab::outside_path(lab->log_directory()).c_str());
    return 1;
  }
}
