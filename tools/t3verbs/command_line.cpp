// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "command_line.h"

#include <getopt.h>

#include <array>
#include <charconv>
#include <iostream>
#include <string_view>

namespace t3verbs {
namespace {

constexpr std::string_view kUsage =
    R"(Usage: t3verbs --listen ADDRESS [OPTION]...    on the host that has ADDRESS
       t3verbs --connect ADDRESS [OPTION]...   on the other host
       t3verbs --report FILE                   describe this host only
Tests the verbs and the connection manager of two iWARP devices against each other.

  --port PORT          TCP port of the side channel; tests use the 1000 above it (18600)
  --timeout SECONDS    limit of each wait (30)
  --seed NUMBER        seed of the random tests (1)
  --all                also run the suites named *Slow
  --allow-tuning       let tests change, and restore, module parameters and the huge page pool
  --ignore-deviations  run the tests that the device is known to fail
  --junit FILE         write the results as JUnit XML
  --report FILE        write card, versions, results and kernel log, for a bug report
  --gtest_*            GoogleTest's options, such as --gtest_filter and --gtest_list_tests

Give both hosts the same options, apart from --allow-tuning, --junit and --report.
)";

constexpr auto kOptions = std::to_array<option>({
    {"listen", required_argument, nullptr, 'l'},
    {"connect", required_argument, nullptr, 'c'},
    {"port", required_argument, nullptr, 'p'},
    {"timeout", required_argument, nullptr, 't'},
    {"seed", required_argument, nullptr, 's'},
    {"all", no_argument, nullptr, 'a'},
    {"allow-tuning", no_argument, nullptr, 'T'},
    {"ignore-deviations", no_argument, nullptr, 'i'},
    {"junit", required_argument, nullptr, 'j'},
    {"report", required_argument, nullptr, 'r'},
    {"help", no_argument, nullptr, 'h'},
    {},
});

uint64_t number(std::string_view name, std::string_view text, uint64_t least, uint64_t most) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < least || value > most) {
    throw Failure(std::string(name) + " takes a number from " + std::to_string(least) + " to " +
                  std::to_string(most));
  }
  return value;
}

void apply(int letter, const std::string& value, CommandLine& command) {
  Options& options = command.options;
  switch (letter) {
    case 'l':
    case 'c':
      if (!options.address.empty()) throw Failure("give only one of --listen and --connect");
      if (Address(value).family() != AF_INET) throw Failure("the address must be IPv4");
      options.address = value;
      options.passive = letter == 'l';
      break;
    case 'p':
      options.port = static_cast<uint16_t>(number("--port", value, 1, UINT16_MAX - kPortRange));
      break;
    case 't':
      options.timeout = std::chrono::seconds(number("--timeout", value, 1, 3600));
      break;
    case 's':
      options.seed = number("--seed", value, 0, UINT64_MAX);
      break;
    case 'a':
      command.all = true;
      break;
    case 'T':
      options.allow_tuning = true;
      break;
    case 'i':
      options.ignore_deviations = true;
      break;
    case 'j':
      command.gtest_arguments.push_back("--gtest_output=xml:" + value);
      break;
    default:
      command.report = value;
      break;
  }
}

// Says whether there is anything to run.
bool parse(std::vector<char*> words, CommandLine& command) {
  bool listing = false;
  std::erase_if(words, [&](std::string_view word) {
    if (!word.starts_with("--gtest_")) return false;
    listing = listing || word == "--gtest_list_tests";
    command.gtest_arguments.emplace_back(word);
    return true;
  });
  const int count = static_cast<int>(words.size());
  opterr = 0;
  int letter = 0;
  while ((letter = getopt_long(count, words.data(), ":", kOptions.data(), nullptr)) != -1) {
    if (letter == 'h') return false;
    const std::string word = words.at(optind - 1);
    if (letter == '?') throw Failure("unknown option " + word);
    if (letter == ':') throw Failure(word + " needs a value");
    apply(letter, optarg != nullptr ? optarg : "", command);
  }
  if (optind < count) throw Failure(std::string("unexpected argument ") + words.at(optind));
  if (command.options.address.empty() && command.report.empty() && !listing) {
    throw Failure("give --listen ADDRESS on one host and --connect ADDRESS on the other");
  }
  return true;
}

}  // namespace

std::optional<int> parse_command_line(int argc, char** argv, CommandLine& command) {
  try {
    if (parse({argv, argv + argc}, command)) return std::nullopt;
    std::cout << kUsage;
    return 0;
  } catch (const Failure& failure) {
    std::cerr << "t3verbs: " << failure.what() << " (see --help)\n";
    return 2;
  }
}

}  // namespace t3verbs
