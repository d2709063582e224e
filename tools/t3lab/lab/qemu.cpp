// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/qemu.h"

#include <unistd.h>
#include <x86intrin.h>

#include <thread>

#include "lab/text.h"

namespace t3lab {
namespace {

using std::to_string;

void add(Arguments& arguments, const std::string& option, const std::string& value) {
  arguments.insert(arguments.end(), {option, value});
}

// Some virtual machines offer a /dev/kvm whose guests hang, so the CPU must agree.
bool kvm_usable() {
  const std::string cpu = read_file("/proc/cpuinfo");
  return access("/dev/kvm", R_OK | W_OK) == 0 && (contains(cpu, " vmx") || contains(cpu, " svm"));
}

struct ClockReading {
  std::chrono::steady_clock::time_point time;
  uint64_t ticks = 0;
};

// The tightest of several readings, in case this process is preempted during one.
ClockReading read_clocks() {
  ClockReading best;
  uint64_t best_gap = UINT64_MAX;
  for (int i = 0; i < 8; ++i) {
    const uint64_t before = __rdtsc();
    const auto time = std::chrono::steady_clock::now();
    const uint64_t gap = __rdtsc() - before;
    if (gap < best_gap) {
      best = {time, before};
      best_gap = gap;
    }
  }
  return best;
}

// Guests see this machine's TSC. Under load they fail to calibrate it and fall back to slow clocks.
uint64_t measure_tsc_khz() {
  const ClockReading start = read_clocks();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  const ClockReading end = read_clocks();
  return (end.ticks - start.ticks) * 1'000'000 / (end.time - start.time).count();
}

// For the IOMMU's tables, and for unplugging, which QEMU can do only to a card without MSI-X.
bool needs_acpi(const Config& config) {
  return config.iommu || std::ranges::count(emulator_switches(config), "interrupts=msi") != 0;
}

std::string kernel_command_line(const Config& config, const Wiring& wiring) {
  static const uint64_t tsc_khz = measure_tsc_khz();
  std::string line = "console=hvc0 ignore_loglevel printk.devkmsg=on panic=-1 oops=panic";
  // A starved guest is not a broken one.
  line += " no_timer_check tsc=reliable tsc_early_khz=" + to_string(tsc_khz);
  line += " watchdog_thresh=45 rcupdate.rcu_cpu_stall_timeout=90";
  // Each of these costs time under TCG and has no bearing on the driver.
  line += " mitigations=off nokaslr cryptomgr.notests audit=0 lsm=capability init_on_alloc=0";
  // These would triple the debug kernel's boot time.
  if (config.kernel == "debug") line += " pty.legacy_count=0";
  if (config.kernel == "debug" && !needs_acpi(config)) line += " acpi=off";
  // nvme-rdma maps 16-byte objects, and DMA debugging warns of two that begin in one cache line.
  if (config.kernel == "debug") line += " slab_debug=U,kmalloc-16";
  // Fault injection can be chosen by cache only for those that are not merged.
  if (config.kernel == "debug") line += " slab_nomerge";
  if (config.iommu) line += " intel_iommu=on iommu.strict=1";
  if (!config.share.empty()) line += " lab_share=1";
  return line + " lab_host=" + host_name(wiring.host);
}

void add_machine(Arguments& arguments, const Config& config) {
  const std::string size = to_string(config.memory_mib) + "M";
  add(arguments, "-machine", "q35,memory-backend=ram,sata=off,smbus=off,i8042=off,smm=off");
  add(arguments, "-object", "memory-backend-memfd,id=ram,share=on,size=" + size);
  add(arguments, "-m", size);
  // Without ACPI, Linux finds one processor in each socket.
  add(arguments, "-smp", "sockets=" + to_string(config.cpus));
  const bool kvm = kvm_usable();
  add(arguments, "-accel", kvm ? "kvm" : "tcg");
  // TCG runs the AVX code that newer models invite more slowly than SSE code.
  add(arguments, "-cpu", kvm ? "host" : "Nehalem");
  if (config.iommu) add(arguments, "-device", "intel-iommu,caching-mode=on,intremap=off");
}

void add_channels(Arguments& arguments, const Wiring& wiring) {
  add(arguments, "-device", "virtio-serial-pci,max_ports=2");
  add(arguments, "-chardev", "file,id=console,path=" + wiring.console_log);
  add(arguments, "-device", "virtconsole,chardev=console,nr=0");
  add(arguments, "-chardev", "socket,id=agent,fd=" + to_string(wiring.agent_fd));
  add(arguments, "-device", "virtserialport,chardev=agent,nr=1");
  add(arguments, "-chardev", "socket,id=monitor,fd=" + to_string(wiring.monitor_fd));
  add(arguments, "-qmp", "chardev:monitor");
}

void add_directory(Arguments& arguments, const std::string& tag, const std::string& options) {
  add(arguments, "-fsdev", "local,security_model=none,multidevs=remap,id=" + tag + "," + options);
  add(arguments, "-device", "virtio-9p-pci,fsdev=" + tag + ",mount_tag=" + tag);
}

void add_network(Arguments& arguments, const Config& config, const Wiring& wiring) {
  for (int card = 0; card < std::ssize(wiring.vfio_sockets); ++card) {
    add(arguments, "-device",
        "pcie-root-port,id=slot" + to_string(card) + ",chassis=" + to_string(card + 1));
    add(arguments, "-device", card_device(card, wiring.vfio_sockets[card]));
  }
  for (int link = 0; link < std::ssize(wiring.wire_sockets); ++link) {
    const std::string id = "wire" + to_string(link);
    add(arguments, "-netdev",
        "stream,id=" + id + ",addr.type=unix,addr.path=" + wiring.wire_sockets[link] +
            (wiring.listens ? ",server=on" : ",server=off,reconnect-ms=50"));
    add(arguments, "-device",
        "virtio-net-pci,romfile=,netdev=" + id +
            ",mac=" + mac_address(wiring.host, link / config.ports, link % config.ports));
    if (wiring.host == 0 && link == 0 && !config.pcap.empty()) {
      add(arguments, "-object", "filter-dump,id=capture,netdev=" + id + ",file=" + config.pcap);
    }
  }
}

}  // namespace

std::string boot_directory(const Config& config) { return "/src/build/guest/" + config.kernel; }

Arguments qemu_command(const Config& config, const Wiring& wiring) {
  Arguments arguments{"qemu-system-x86_64", "-nodefaults", "-no-user-config", "-no-reboot"};
  add(arguments, "-display", "none");
  add_machine(arguments, config);
  add(arguments, "-kernel", boot_directory(config) + "/kernel");
  add(arguments, "-initrd", boot_directory(config) + "/initramfs");
  add(arguments, "-append", kernel_command_line(config, wiring));
  add_channels(arguments, wiring);
  add_directory(arguments, "root", "path=/,readonly=on");
  if (!config.share.empty()) add_directory(arguments, "share", "path=" + config.share);
  add_network(arguments, config, wiring);
  return arguments;
}

std::string card_device(int card, const std::string& vfio_socket) {
  return R"({"driver":"vfio-user-pci","id":"card)" + to_string(card) + R"(","bus":"slot)" +
         to_string(card) + R"(","x-msg-timeout":60000,"socket":{"type":"unix","path":")" +
         vfio_socket + R"("}})";
}

}  // namespace t3lab
