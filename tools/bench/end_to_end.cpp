// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Stock programs on the emulated T3 and on siw, in turn.
#include <algorithm>
#include <array>
#include <fstream>

#include "lab/error.h"
#include "parts.h"
#include "report/table.h"
#include "traffic.h"

namespace t3bench {
namespace {

using std::to_string;

constexpr uint64_t kMiB = 1 << 20;
constexpr uint64_t kSmall = 2;
constexpr std::array kMtus{1500, 9000};
constexpr std::array<uint64_t, 5> kSizes{16, 256, 4096, 65536, kMiB};
constexpr const char* kCurvesFile = "build/bench-sizes.tsv";

constexpr double kLatencyGoal = 5;
constexpr double kRateGoal = 10;
constexpr double kLineRateGbits = 10;

double mib_per_second(Traffic& traffic, uint64_t bytes) {
  return traffic.writes_per_second(bytes) * static_cast<double>(bytes) / kMiB;
}

class Comparison {
 public:
  Comparison(Results& results, t3lab::Lab& t3, t3lab::Lab& siw, int runs)
      : results_(results), devices_{Traffic(t3, "t3"), Traffic(siw, "siw")}, runs_(runs) {}

  void run_perftest(int mtu) {
    const std::string suffix = "_mtu" + to_string(mtu);
    for (Traffic& device : devices_) device.set_mtu(mtu);
    alternate([&](Traffic& device) {
      sample(device, "send_latency_us" + suffix, device.send_latency(kSmall));
      sample(device, "writes_per_second" + suffix, device.writes_per_second(kSmall));
      sample(device, "write_mib_per_second" + suffix, mib_per_second(device, kMiB));
    });
  }

  // One run for each point, at the present MTU.
  void run_sizes() {
    std::ofstream file(kCurvesFile);
    file << "# bytes, then for the T3 and for siw: microseconds and MiB/s\n";
    for (const uint64_t bytes : kSizes) {
      file << bytes;
      for (Traffic& device : devices_) {
        const std::string path = "lab/sizes/" + to_string(bytes) + "/" + device.name();
        results_.set_positive(path + "/send_latency_us", device.send_latency(bytes));
        results_.set_positive(path + "/write_mib_per_second", mib_per_second(device, bytes));
        file << '\t' << results_.at(path + "/send_latency_us") << '\t'
             << results_.at(path + "/write_mib_per_second");
      }
      file << std::endl;
    }
    if (!file) t3lab::throw_errno(std::string("write ") + kCurvesFile);
  }

  void run_nvme() {
    for (Traffic& device : devices_) device.attach_nvme();
    alternate([&](Traffic& device) {
      const Traffic::Storage storage = device.read_nvme();
      sample(device, "nvme_reads_per_second", storage.small_reads_per_second);
      sample(device, "nvme_mib_per_second", storage.large_reads_mib_per_second);
    });
  }

  void print() const {
    std::vector<Row> rows{{"Median (least to most)", "Emulated T3", "siw", "Gain", "Goal"}};
    for (const int mtu : kMtus) {
      const std::string suffix = "_mtu" + to_string(mtu);
      const std::string at = ", MTU " + to_string(mtu);
      const std::string latency = "send_latency_us" + suffix;
      const std::string rate = "writes_per_second" + suffix;
      const std::string bandwidth = "write_mib_per_second" + suffix;
      rows.push_back(row("Send latency, us" + at, latency, 1 / ratio(latency),
                         "5 times: " + verdict(1 / ratio(latency) >= kLatencyGoal)));
      rows.push_back(row("2-byte writes a second" + at, rate, ratio(rate),
                         "10 times: " + verdict(ratio(rate) >= kRateGoal)));
      const double gbits = results_.at("lab/" + bandwidth + "/t3/median") * kMiB * 8 / 1e9;
      rows.push_back(
          row("1 MiB writes, MiB/s" + at, bandwidth, ratio(bandwidth),
              mtu == kMtus.back() ? "10 Gb/s: " + verdict(gbits >= kLineRateGbits) : ""));
    }
    rows.push_back(row("NVMe 4 KiB reads a second", "nvme_reads_per_second",
                       ratio("nvme_reads_per_second"), ""));
    rows.push_back(
        row("NVMe 1 MiB reads, MiB/s", "nvme_mib_per_second", ratio("nvme_mib_per_second"), ""));
    print_table(
        "An offloaded path beside a software one, inside emulated guests: never a card's speed.\n" +
            to_string(runs_) + " runs each, at a load average of " +
            decimal(results_.at("lab/load_average/least"), 1) + " to " +
            decimal(results_.at("lab/load_average/most"), 1) + ".",
        rows);
  }

 private:
  template <typename Run>
  void alternate(const Run& run) {
    for (int i = 0; i < runs_; ++i) {
      for (Traffic& device : devices_) run(device);
      note("lab/load_average", load_average());
    }
  }

  void sample(const Traffic& device, const std::string& figure, double value) {
    std::fprintf(stderr, "%s %s %.1f\n", device.name().c_str(), figure.c_str(), value);
    if (!(value > 0)) throw t3lab::Error(figure + " was not measured on " + device.name());
    note("lab/" + figure + "/" + device.name(), value);
  }

  void note(const std::string& path, double value) {
    std::vector<double>& samples = samples_[path];
    samples.push_back(value);
    results_.set(path + "/median", median(samples));
    results_.set(path + "/least", std::ranges::min(samples));
    results_.set(path + "/most", std::ranges::max(samples));
  }

  [[nodiscard]] double ratio(const std::string& figure) const {
    return results_.at("lab/" + figure + "/t3/median") /
           results_.at("lab/" + figure + "/siw/median");
  }

  [[nodiscard]] Row row(const std::string& description, const std::string& figure, double gain,
                        const std::string& goal) const {
    const auto cell = [&](const std::string& device) {
      const std::string path = "lab/" + figure + "/" + device;
      return decimal(results_.at(path + "/median")) + " (" + decimal(results_.at(path + "/least")) +
             " to " + decimal(results_.at(path + "/most")) + ")";
    };
    return {description, cell("t3"), cell("siw"), decimal(gain, 1), goal};
  }

  Results& results_;
  std::array<Traffic, 2> devices_;
  int runs_;
  std::map<std::string, std::vector<double>> samples_;
};

}  // namespace

void bench_end_to_end(Results& results, t3lab::Lab& t3, t3lab::Lab& siw, int runs) {
  results.set("lab/runs", runs);
  Comparison comparison(results, t3, siw, runs);
  for (const int mtu : kMtus) comparison.run_perftest(mtu);
  comparison.run_sizes();
  comparison.run_nvme();
  comparison.print();
}

}  // namespace t3bench
