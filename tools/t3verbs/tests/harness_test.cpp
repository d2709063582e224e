// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The parts of t3verbs that need no RDMA device.
#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <future>

#include "command_line.h"
#include "harness/side_channel.h"
#include "harness/wait.h"
#include "report/diagnosis.h"
#include "wire/mpa.h"
#include "wire/rdmap.h"

namespace t3verbs {
namespace {

using wire::FpduStream;

Bytes send_of_zeros(uint32_t msn, size_t length) {
  return encode(wire::send_message(msn, Bytes(length)));
}

// The reference FPDUs of RFC 5044, figures 5 and 6.
TEST(Fpdu, MatchesTheFirstExampleOfTheRfc) {
  const Bytes fpdu = FpduStream(true, true).frame(send_of_zeros(1, 24));
  ASSERT_EQ(fpdu.size(), 0x34U);
  EXPECT_EQ(read_be(fpdu, 0, 8), 0x00000000'002a4143U);
  EXPECT_EQ(read_be(fpdu, 0x30, 4), 0x52239983U);
}

TEST(Fpdu, MatchesTheSecondExampleOfTheRfc) {
  FpduStream stream(true, true);
  ASSERT_EQ(stream.frame(send_of_zeros(1, 464)).size(), 492U);
  const Bytes fpdu = stream.frame(send_of_zeros(2, 24));
  ASSERT_EQ(fpdu.size(), 0x34U);
  EXPECT_EQ(read_be(fpdu, 0x200 - 492, 4), 0x14U);
  EXPECT_EQ(read_be(fpdu, 0x30, 4), 0x84925898U);
}

TEST(Fpdu, ComesBackWholeWhereverTheMarkersFall) {
  FpduStream sender(true, true);
  FpduStream receiver(true, true);
  for (size_t length = 0; length < 1100; ++length) {
    Bytes stream = sender.frame(pattern(length, length));
    const uint8_t last = stream.back();
    stream.pop_back();
    ASSERT_FALSE(receiver.take(stream));
    stream.push_back(last);
    ASSERT_EQ(receiver.take(stream), pattern(length, length));
    ASSERT_TRUE(stream.empty());
  }
}

TEST(Fpdu, AWrongCrcOrMarkerIsNoticed) {
  Bytes bad_crc = FpduStream(true, false).frame(pattern(1, 600));
  bad_crc[100] ^= 1U;
  EXPECT_THROW(FpduStream(true, false).take(bad_crc), Failure);
  Bytes bad_marker = FpduStream(false, true).frame(pattern(1, 600), 4);
  EXPECT_THROW(FpduStream(false, true).take(bad_marker), Failure);
}

TEST(Frame, HasTheLayoutOfRfc6581) {
  Bytes bytes =
      encode(wire::Frame{.block = {.ird = 3, .ord = 5, .peer_to_peer = true, .rtr_by_read = true},
                         .private_data = {9}});
  EXPECT_EQ(std::string(bytes.begin(), bytes.begin() + 16), "MPA ID Req Frame");
  EXPECT_EQ(read_be(bytes, 16, 8), 0x50020005'80034005U);
  const Bytes sent = bytes;
  EXPECT_EQ(encode(wire::take_frame(bytes).value_or(wire::Frame{})), sent);
}

class TwoChannels : public ::testing::Test {
 protected:
  static std::array<int, 2> pair() {
    std::array<int, 2> fds{};
    check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds.data()), "socketpair");
    return fds;
  }

  SideChannel& here() { return here_; }
  SideChannel& there() { return there_; }

  std::future<std::string> finish_there(const std::string& verdict) {
    return std::async(std::launch::async, &SideChannel::exchange_verdicts, &there_, verdict);
  }

 private:
  std::array<int, 2> fds_ = pair();
  SideChannel here_{Socket(Descriptor(fds_[0]))};
  SideChannel there_{Socket(Descriptor(fds_[1]))};
};

TEST_F(TwoChannels, AreLevelAgainAfterOneHostFails) {
  here().send(Bytes{1});
  here().send(Bytes{2});
  auto heard = finish_there("broken");
  EXPECT_THROW(here().receive(), Failure);
  EXPECT_EQ(here().exchange_verdicts(""), "broken");
  EXPECT_EQ(heard.get(), "");

  here().send(Bytes{3});
  EXPECT_EQ(there().receive(), Bytes{3});
}

TEST_F(TwoChannels, AFailureThereEndsAWaitHere) {
  watch_while_waiting(here().fd(), [this] { here().check_other_host(); });
  auto heard = finish_there("broken");
  try {
    wait_until("nothing", [] { return false; });
  } catch (const Failure& failure) {
    EXPECT_TRUE(std::string(failure.what()).ends_with("the other host has left the test"));
  }
  watch_while_waiting(-1, nullptr);
  EXPECT_EQ(here().exchange_verdicts(""), "broken");
  EXPECT_EQ(heard.get(), "");
}

TEST_F(TwoChannels, AHostThatIsGoneFailsTheTest) {
  there() = SideChannel(Socket());
  EXPECT_NE(here().exchange_verdicts(""), "");
  EXPECT_TRUE(here().lost());
}

TEST(Wait, EndsAtItsDeadline) {
  const Duration usual = patience();
  set_patience(Duration(5));
  EXPECT_THROW(wait_until("nothing", [] { return false; }), Failure);
  set_patience(usual);
}

std::optional<int> parse(std::vector<std::string> words, CommandLine& command) {
  std::vector<char*> argv;
  words.insert(words.begin(), "t3verbs");
  argv.reserve(words.size());
  for (std::string& word : words) argv.push_back(word.data());
  optind = 0;
  return parse_command_line(static_cast<int>(argv.size()), argv.data(), command);
}

TEST(CommandLine, TakesItsOwnOptionsAndPassesOnGoogleTests) {
  CommandLine command;
  ASSERT_EQ(
      parse({"--gtest_filter=A*", "--listen", "192.0.2.1", "--seed=7", "--junit", "x"}, command),
      std::nullopt);
  EXPECT_TRUE(command.options.passive);
  EXPECT_EQ(command.options.seed, 7U);
  EXPECT_EQ(command.gtest_arguments,
            (std::vector<std::string>{"--gtest_filter=A*", "--gtest_output=xml:x"}));
}

TEST(CommandLine, RefusesBadInput) {
  for (const std::vector<std::string>& words :
       std::vector<std::vector<std::string>>{{},
                                             {"--listen"},
                                             {"--listen", "host"},
                                             {"--listen", "2001:db8::1"},
                                             {"--listen", "192.0.2.1", "--connect", "192.0.2.1"},
                                             {"--listen", "192.0.2.1", "--port", "65000"},
                                             {"--listen", "192.0.2.1", "--timeout", "1s"},
                                             {"--listen", "192.0.2.1", "--colour"},
                                             {"--listen", "192.0.2.1", "more"}}) {
    CommandLine command;
    EXPECT_EQ(parse(words, command), 2) << ::testing::PrintToString(words);
  }
}

// Builds up a sysfs step by step, as an administrator would mend the machine.
TEST(Diagnosis, NamesTheNextThingThatIsMissing) {
  std::string root = ::testing::TempDir() + "sysfs.XXXXXX";
  checked(mkdtemp(root.data()), "mkdtemp");
  const auto put = [&](const std::string& path, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path) << text << '\n';
  };
  const auto expect_reason = [&](const std::string& words) {
    const std::string reason = explain_missing_device(root).at(0);
    EXPECT_NE(reason.find(words), std::string::npos) << reason;
  };
  const std::string card = "/bus/pci/devices/0000:01:00.0";
  put(card + "/vendor", "0x1425");
  put(card + "/device", "0x4401");
  expect_reason("no T3");
  put(card + "/device", "0x0030");
  expect_reason("modprobe cxgb3");
  put(card + "/net/eth2/flags", "0x1002");
  expect_reason("modprobe iw_cxgb3");
  put("/module/iw_cxgb3/refcnt", "0");
  put("/module/cxgb3/parameters/ofld_disable", "1");
  expect_reason("offload is disabled");
  put("/module/cxgb3/parameters/ofld_disable", "0");
  expect_reason("ip link set eth2 up");
  put(card + "/net/eth2/flags", "0x1003");
  expect_reason("no memory");
  put(card + "/net/eth2/sched0", "disabled");
  expect_reason("declined");
  put(card + "/infiniband/cxgb3_0/fw_ver", "7.12.0");
  expect_reason("ib_uverbs");
  put(card + "/infiniband_verbs/uverbs0/dev", "231:192");
  expect_reason("no provider");
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace t3verbs
