// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// ./t3lab as its users see it. This program runs outside the lab root, from the top of the
// checkout.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "lab/channel.h"
#include "lab/directories.h"
#include "lab/process.h"
#include "lab/text.h"

namespace t3lab {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr Seconds kTimeout{600};

Result lab(Arguments arguments) {
  arguments.insert(arguments.begin(), "./t3lab");
  return run_program(arguments, kTimeout);
}

// Hosts without cards come up in half the time.
Result run_without_cards(Arguments arguments) {
  arguments.insert(arguments.begin(), {"run", "--device", "siw", "--peer", "siw"});
  return lab(arguments);
}

// Returns the last line.
std::string expect_failure(const Result& result) {
  EXPECT_EQ(result.status, 1) << result.output;
  constexpr std::string_view kMark = "logs are in ";
  std::string last = last_lines(result.output, 1);
  EXPECT_TRUE(contains(last, kMark) &&
              fs::exists(last.substr(last.find(kMark) + kMark.size()) + "/a-kernel.log"))
      << result.output;
  return last;
}

void expect_one_line_error(const Result& result, const std::string& advice) {
  EXPECT_EQ(result.status, 2) << result.output;
  EXPECT_EQ(occurrences(result.output, "\n"), 1) << result.output;
  EXPECT_THAT(result.output, HasSubstr(advice));
}

TEST(Run, CarriesAnRpingThatTsharkDecodes) {
  const TemporaryDirectory directory;
  const Result result =
      lab({"run", "--pcap", directory.path() + "/rping.pcap", "--share", directory.path(), "-a",
           "rping -s -a $A -V -C 100 -S 65535 & "
           "until rdma res show cm_id | grep -q LISTEN; do sleep 0.1; done; "
           "touch /share/listening; wait $!",
           "-b",
           "until [ -e /share/listening ]; do sleep 0.1; done; "
           "rping -c -a $A -V -C 100 -S 65535 && printf 'one\\ntwo'"});
  ASSERT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, AllOf(HasSubstr("b: one\n"), HasSubstr("b: two\n")));

  // Otherwise tshark may take a port or a payload for some other protocol's.
  const Result decoded =
      lab({"exec", "--share", directory.path(), "--", "tshark", "-r", "/share/rping.pcap", "-o",
           "tcp.try_heuristic_first:TRUE", "--disable-protocol", "rpcordma", "--disable-protocol",
           "smb_direct", "-V", "-O", "iwarp_mpa,iwarp_ddp_rdmap"});
  ASSERT_EQ(decoded.status, 0) << last_lines(decoded.output, 10);
  const auto count = [&](const char* text) { return occurrences(decoded.output, text); };
  EXPECT_EQ(count("Request frame header"), 1);
  EXPECT_EQ(count("Reply frame header"), 1);
  EXPECT_GE(count("OpCode: Send"), 400);
  EXPECT_GE(count("OpCode: Read Request"), 100);
  EXPECT_GE(count("OpCode: Read Response"), 100);
  EXPECT_GE(count("OpCode: Write"), 100);
  EXPECT_EQ(count("(Good CRC32)"), count("ULPDU length:"));
  EXPECT_EQ(count("DDP header"), count("ULPDU length:"));
  EXPECT_EQ(count("Malformed"), 0);
}

TEST(Run, FailsWhenACommandFails) {
  const std::string last = expect_failure(run_without_cards({"-a", "true", "-b", "exit 1"}));
  EXPECT_THAT(last, AllOf(HasSubstr("host b exited with status 1"), Not(HasSubstr("host a"))));
}

TEST(Run, FailsWhenAKernelWarns) {
  const std::string last = expect_failure(
      run_without_cards({"-a", "echo 'WARNING: CPU: 0 PID: 1 at test.c:1 f+0x0/0x1' >/dev/kmsg"}));
  EXPECT_THAT(last, HasSubstr("kernel warning on host a: WARNING: CPU: 0"));
}

TEST(Run, FailsWhenAKernelDies) {
  const std::string last = expect_failure(
      run_without_cards({"-a", "sleep infinity", "-b", "echo c >/proc/sysrq-trigger"}));
  EXPECT_THAT(last, HasSubstr("host b: Kernel panic"));
}

TEST(Run, FailsWhenTheEmulatorSeesAViolation) {
  const std::string read_one_byte_of_a_register =
      "cd -P /sys/class/net/$IF/device && echo ${PWD##*/} >driver/unbind && echo 1 >enable && "
      "python3 -Sc 'import mmap, os; mmap.mmap(os.open(\"resource0\", os.O_RDWR), 4096)[1]'";
  const std::string last =
      expect_failure(lab({"run", "--bare", "--peer", "siw", "-a", read_one_byte_of_a_register}));
  EXPECT_THAT(last, AllOf(HasSubstr("host a saw a violation: bad_register_access"),
                          Not(HasSubstr("exited"))));
}

TEST(Run, FailsWhenTimeIsUp) {
  const std::string last =
      expect_failure(run_without_cards({"--timeout", "1", "-a", "sleep infinity"}));
  EXPECT_THAT(last, HasSubstr("host a timed out after 1 s"));
}

TEST(Usage, MistakesGetOneLineOfAdvice) {
  expect_one_line_error(lab({}), "choose run, shell");
  expect_one_line_error(lab({"run", "--fast", "-a", "true"}), "no option --fast: see t3lab --help");
  expect_one_line_error(lab({"run", "-a"}), "-a needs a value");
  expect_one_line_error(lab({"run", "-a", "echo", "hello"}), "quote each command");
  expect_one_line_error(lab({"run"}), "add -a COMMAND");
  expect_one_line_error(lab({"exec"}), "needs a command");
  for (const auto& [option, value, advice] : std::vector<std::array<std::string, 3>>{
           {"--kernel", "5.4", "choose 6.12"},
           {"--peer", "mlx5", "choose t3 or siw"},
           {"--mtu", "70000", "choose 576 to 9000"},
           {"--cpus", "many", "--cpus"},
           {"--memory", "lots", "like 512M"},
           {"--timeout", "0", "at least 1"},
           {"--with", "-y", "not a package name"},
           {"--share", "/no/such/directory", "create it first"},
           {"--pcap", "/no/such/directory/file", "choose another"},
           {"--emu", "loss", "KEY=VALUE"},
           {"--emu", "colour=red", "colour"}}) {
    expect_one_line_error(lab({"run", option, value, "-a", "true"}), advice);
  }
}

TEST(Usage, AMissingToolIsNamedWithItsPackage) {
  // With neither bubblewrap nor a way to install it.
  const TemporaryDirectory tools;
  for (const char* tool : {"realpath", "sha256sum", "cut", "tr", "sed"}) {
    const std::string found = run_program({"sh", "-c", std::string("command -v ") + tool}).output;
    fs::create_symlink(last_lines(found, 1), fs::path(tools.path()) / tool);
  }
  expect_one_line_error(run_program({"env", "PATH=" + tools.path(), "./t3lab", "exec", "true"}),
                        "install the package bubblewrap");
}

TEST(Exec, PassesOnStatusAndSharesADirectory) {
  const TemporaryDirectory shared;
  EXPECT_EQ(
      lab({"exec", "--share", shared.path(), "--", "sh", "-c", "pwd >/share/out; exit 9"}).status,
      9);
  EXPECT_EQ(read_file(shared.path() + "/out"), "/src\n");
}

TEST(Shell, GivesEachHostInTurn) {
  const Result result = run_program(
      {"sh", "-c",
       "printf '\\035echo on-$HOSTNAME-$((6 * 7))\\n' | ./t3lab shell --device siw --peer siw"},
      kTimeout);
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, HasSubstr("on-b-42"));
}

// Every descendant of a process, as its directory in /proc.
std::vector<fs::path> descendants(const std::string& ancestor) {
  std::vector<fs::path> found;
  for (const fs::directory_entry& process : fs::directory_iterator("/proc")) {
    if (!contains(read_file(process.path() / "status"), "\nPPid:\t" + ancestor + "\n")) continue;
    found.push_back(process.path());
    std::ranges::copy(descendants(process.path().filename()), std::back_inserter(found));
  }
  return found;
}

TEST(Run, LeavesNoProcessAfterCtrlC) {
  auto [ours, theirs] = socket_pair();
  Process run({"./t3lab", "run", "--peer", "siw", "-a", "echo up; sleep infinity"},
              {theirs.get(), theirs.get()});
  theirs = Fd();
  LineChannel output(std::move(ours), "t3lab");
  const Deadline deadline(kTimeout);
  for (std::string seen; !seen.ends_with("a: up\n");) {
    const std::optional<std::string> line = output.receive(deadline);
    if (!line) FAIL() << seen;
    seen += *line + "\n";
  }

  std::vector<fs::path> processes = descendants(std::to_string(run.pid()));
  std::string names;
  for (const fs::path& process : processes) names += read_file(process / "comm");
  ASSERT_EQ(occurrences(names, "qemu-system"), 2) << names;
  ASSERT_EQ(occurrences(names, "t3emu"), 1) << names;

  run.signal(SIGINT);
  EXPECT_EQ(run.wait(deadline), 128 + SIGINT);
  // A zombie has no command line.
  std::erase_if(processes,
                [](const fs::path& path) { return read_file(path / "cmdline").empty(); });
  EXPECT_THAT(processes, IsEmpty());
  EXPECT_EQ(output.receive(deadline), "t3lab: interrupted");
}

}  // namespace
}  // namespace t3lab
