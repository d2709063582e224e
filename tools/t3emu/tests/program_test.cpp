// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The t3emu program itself, through its command line and its sockets.
#include "program/socket.h"
#include "tests/checks.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

namespace t3emu::testbed {
namespace {

void await_input(int descriptor) {
  pollfd watched{.fd = descriptor, .events = POLLIN, .revents = 0};
  if (::poll(&watched, 1, 60000) != 1) throw std::runtime_error("no input within a minute");
}

Data le_words(std::initializer_list<uint32_t> values) {
  Data bytes = words(values);
  for (size_t at = 0; at < bytes.size(); at += 4) put_le32(bytes, at, be32(bytes, at));
  return bytes;
}

class Process {
 public:
  explicit Process(std::vector<std::string> arguments) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
    pipe_ = File(ends[0]);
    File writer(ends[1]);
    arguments.insert(arguments.begin(), T3EMU_PROGRAM);
    std::vector<char*> pointers(arguments.size() + 1);
    std::transform(arguments.begin(), arguments.end(), pointers.begin(),
                   [](std::string& each) { return each.data(); });
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, writer.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, writer.get(), STDERR_FILENO);
    const int error =
        ::posix_spawn(&pid_, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    writer = File();
    if (error != 0) throw std::runtime_error("cannot start t3emu");
    while (!output.ends_with("ready\n") && read_more()) {
    }
  }

  ~Process() { stop(SIGKILL); }

  // Returns the exit status. Signal 0 only waits.
  int stop(int signal = SIGTERM) {
    int status = -1;
    if (pid_ > 0) {
      ::kill(pid_, signal);
      ::waitpid(std::exchange(pid_, 0), &status, 0);
      while (read_more()) {
      }
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::string output;

 private:
  bool read_more() {
    std::array<char, 4096> chunk{};
    await_input(pipe_.get());
    const ssize_t count = ::read(pipe_.get(), chunk.data(), chunk.size());
    output.append(chunk.data(), static_cast<size_t>(std::max<ssize_t>(count, 0)));
    return count > 0;
  }

  File pipe_;
  pid_t pid_ = 0;
};

class Client {
 public:
  explicit Client(const std::string& path) : stream_(try_connect(path).value()) {}

  void write(Bytes bytes, int file = -1) {
    iovec vector{.iov_base = const_cast<uint8_t*>(bytes.data()), .iov_len = bytes.size()};
    alignas(cmsghdr) std::array<uint8_t, CMSG_SPACE(sizeof(int))> control{};
    msghdr message{};
    message.msg_iov = &vector;
    message.msg_iovlen = 1;
    if (file >= 0) {
      const cmsghdr header{
          .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
      std::memcpy(control.data(), &header, sizeof(header));
      std::memcpy(&control.at(CMSG_LEN(0)), &file, sizeof(file));
      message.msg_control = control.data();
      message.msg_controllen = control.size();
    }
    EXPECT_EQ(::sendmsg(stream_.descriptor(), &message, MSG_NOSIGNAL),
              static_cast<ssize_t>(bytes.size()));
  }

  // Empty if the other end closes first.
  Data read(size_t size) {
    while (stream_.input().size() < size) {
      await_input(stream_.descriptor());
      if (!stream_.fill()) return {};
    }
    Data bytes = join({stream_.input().first(size)});
    stream_.consume(size);
    return bytes;
  }

  std::string ask(const std::string& line) {
    write(join({Data(line.begin(), line.end()), Data{'\n'}}));
    std::string reply;
    for (Data next = read(1); !next.empty() && next[0] != '\n'; next = read(1))
      reply.push_back(static_cast<char>(next[0]));
    return reply;
  }

  void post(uint32_t command, const Data& body, int file = -1, uint32_t flags = 0x10) {
    write(
        join({le_words({command << 16, static_cast<uint32_t>(16 + body.size()), flags, 0}), body}),
        file);
  }

  // The reply's error number, followed by its body.
  Data call(uint32_t command, const Data& body, int file = -1) {
    post(command, body, file, 0);
    const Data header = read(16);
    return join({Bytes(header).subspan(12), read(le32(header, 4) - 16)});
  }

  void write_register(uint32_t offset, uint32_t value) {
    post(10, le_words({offset, 0, 0, 4, value}));
  }
  uint32_t read_register(uint32_t offset) { return le32(call(9, le_words({offset, 0, 0, 4})), 20); }

 private:
  Stream stream_;
};

class Program : public testing::Test {
 protected:
  Program() {
    if (::mkdtemp(directory.data()) == nullptr) throw std::runtime_error("no directory");
  }
  ~Program() override { std::filesystem::remove_all(directory); }

  [[nodiscard]] std::string path(const char* name) const { return directory + "/" + name; }
  [[nodiscard]] Process start(std::vector<std::string> more = {}) const {
    more.insert(more.end(), {"--vfio-socket", path("vfio"), "--control-socket", path("control")});
    return Process(more);
  }

  std::string directory = "/tmp/t3emu-XXXXXX";
};

TEST_F(Program, BadUsageGivesOneLineAndStatus2) {
  const std::vector<std::vector<std::string>> cases{
      {},
      {"--nonsense"},
      {"--list", "nothing"},
      {"--check", "--set", "loss=much"},
      {"--check", "--mac", "01:00:00:00:00:01"},
      {"--check", "--wire", "tcp:1"},
      {"--check", "--wire", "listen:a", "--wire", "listen:b"}};
  for (const auto& arguments : cases) {
    Process process(arguments);
    EXPECT_EQ(process.stop(0), 2) << process.output;
    EXPECT_EQ(std::count(process.output.begin(), process.output.end(), '\n'), 1) << process.output;
  }
  EXPECT_EQ(Process({"--check", "--set", "loss=1%"}).stop(0), 0);
}

TEST_F(Program, ExitStatusIsTheVerdict) {
  EXPECT_EQ(start().stop(), 0);
  EXPECT_TRUE(std::filesystem::is_empty(directory));

  Process waiting = start({"--set", "expect=bad_close"});
  EXPECT_EQ(waiting.stop(), 3);
  EXPECT_TRUE(waiting.output.ends_with("expected violation bad_close did not occur\n"))
      << waiting.output;

  Process wronged = start();
  Client qemu(path("vfio"));
  qemu.write_register(0x00c, 0x30080001);
  qemu.read_register(0);
  EXPECT_EQ(Client(path("control")).ask("violations"), R"({"bad_context_command":1})");
  EXPECT_EQ(wronged.stop(), 3);
}

TEST_F(Program, ReplacesAStaleSocketButNotALiveOne) {
  Process first = start();
  EXPECT_EQ(start().stop(0), 1);
  EXPECT_EQ(Client(path("vfio")).read_register(0x6f4), 4U);
  first.stop(SIGKILL);
  EXPECT_EQ(start().stop(), 0);
}

TEST_F(Program, ControlCommands) {
  const Process process = start();
  Client control(path("control"));
  EXPECT_EQ(control.ask("set loss=1%"), R"({"ok":true})");
  EXPECT_EQ(control.ask(" inject  link_down 0\r"), R"({"ok":true})");
  EXPECT_EQ(Client(path("vfio")).read_register(0x8f0), 1U);
  EXPECT_TRUE(control.ask("counters").starts_with(R"({"register_reads":1,)"));
  for (const char* bad : {"", "dance", "set board=t320", "set \xff", "inject link_down 1",
                          "inject hang 1", "inject bad_crc x"})
    EXPECT_TRUE(control.ask(bad).starts_with(R"({"error":)")) << bad;
  EXPECT_EQ(control.ask(std::string(5000, 'x')), R"({"error":"the line is too long"})");
}

TEST_F(Program, BadRequestsFailAndANewHypervisorFindsAResetCard) {
  const Process process = start();
  const Data invalid = le_words({EINVAL});
  const File ram(::memfd_create("ram", 0));
  ASSERT_EQ(::ftruncate(ram.get(), 4096), 0);
  Client first(path("vfio"));
  EXPECT_EQ(first.call(9, le_words({0xffc, 0, 0, 8})), invalid);
  EXPECT_EQ(first.call(9, le_words({0, 0, 1, 4})), invalid);
  EXPECT_EQ(first.call(2, le_words({32, 3, 0, 0, 0, 0, 8192, 0}), ram.get()), invalid);
  EXPECT_EQ(first.call(8, le_words({20, 0x24, 2, 31, 2})), invalid);
  EXPECT_EQ(first.call(99, {}), le_words({ENOTSUP}));
  first.write_register(0x714, 5);
  EXPECT_EQ(first.read_register(0x714), 5U);
  first.write(le_words({0, 3, 0, 0}));
  EXPECT_EQ(first.read(1), Data{});
  EXPECT_EQ(Client(path("vfio")).read_register(0x714), 0U);
}

TEST_F(Program, InterruptWaitsForItsEventDescriptor) {
  const Process process = start();
  Client qemu(path("vfio"));
  const File event(::eventfd(0, 0));
  qemu.post(8, le_words({20, 0x24, 2, 0, 1}));
  qemu.write_register(0x060, 0xffffffff);
  qemu.write_register(0x6e0, 1);
  qemu.read_register(0);
  Client(path("control")).ask("inject fatal_error");
  qemu.post(8, le_words({20, 0x24, 2, 0, 1}), event.get());
  eventfd_t count = 0;
  await_input(event.get());
  ASSERT_EQ(::eventfd_read(event.get(), &count), 0);
  EXPECT_EQ(count, 1U);
}

TEST_F(Program, AFrameGoesFromMappedPagesToALateWireAndTheCapture) {
  Process process = start({"--wire", "connect:" + path("wire"), "--pcap", path("pcap")});
  Listener listener(path("wire"));
  await_input(listener.descriptor());
  Stream wire = listener.accept().value();

  const Data frame = pattern(80);
  const Data slot =
      join({words({0x03c00000, 0x8000000c, 0x0e300000, 80}), frame, Data(31), Data{1}});
  const File ram(::memfd_create("ram", 0));
  const File other(::memfd_create("other", 0));
  ASSERT_EQ(::ftruncate(ram.get(), 8192) | ::ftruncate(other.get(), 8192), 0);
  ASSERT_EQ(::pwrite(ram.get(), slot.data(), slot.size(), 4096), 128);

  // Posted back to back, so that each descriptor has to find its own request.
  Client qemu(path("vfio"));
  qemu.post(10, le_words({4, 0, 7, 4, 6}));
  qemu.post(2, le_words({32, 3, 4096, 0, 0x7000, 0, 4096, 0}), other.get());
  qemu.post(2, le_words({32, 3, 0, 0, 0x9000, 0, 4096, 0}));
  qemu.post(2, le_words({32, 1, 4096, 0, 0x8000, 0, 4096, 0}), ram.get());
  const std::vector<std::pair<uint32_t, uint32_t>> writes{
      {0x014, 0x00080004}, {0x01c, 0x80000500}, {0x024, ~0U}, {0x02c, ~0U},
      {0x00c, 0x10020008}, {0x800, 1},          {0x000, 1},   {0x004, 0x80000008}};
  for (const auto& [offset, value] : writes) qemu.write_register(offset, value);
  await_input(wire.descriptor());
  ASSERT_TRUE(wire.fill());
  EXPECT_EQ(join({wire.input()}), join({words({80}), frame}));
  EXPECT_EQ(process.stop(), 0) << process.output;
  EXPECT_EQ(std::filesystem::file_size(path("pcap")), 24U + 16 + 80);
}

}  // namespace
}  // namespace t3emu::testbed
