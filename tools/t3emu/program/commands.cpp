// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "program/commands.h"

#include "card.h"

#include <nlohmann/json.hpp>

namespace t3emu {
namespace {

using Json = nlohmann::ordered_json;

std::vector<std::string_view> words_of(std::string_view line) {
  constexpr std::string_view blanks = " \t\r";
  std::vector<std::string_view> words;
  for (size_t start = line.find_first_not_of(blanks); start != std::string_view::npos;
       start = line.find_first_not_of(blanks)) {
    line.remove_prefix(start);
    words.push_back(line.substr(0, line.find_first_of(blanks)));
    line.remove_prefix(words.back().size());
  }
  return words;
}

Json answer(Card& card, const std::vector<std::string_view>& words) {
  const std::string_view command = words.empty() ? "" : words.front();
  Json result = Json::object();
  if (command == "counters" && words.size() == 1) {
    for (const CounterInfo& counter : counter_table())
      result[std::string(counter.name)] = card.counters().*counter.value;
    result["violations"] = card.violations().total();
  } else if (command == "violations" && words.size() == 1) {
    for (const ViolationInfo& info : violation_table()) {
      if (const uint64_t count = card.violations().count(info.violation); count > 0)
        result[std::string(info.name)] = count;
    }
  } else if (command == "set" && words.size() == 2) {
    card.set(words[1]);
    result["ok"] = true;
  } else if (command == "restore" && words.size() == 1) {
    card.restore_switches();
    result["ok"] = true;
  } else if (command == "inject" && (words.size() == 2 || words.size() == 3)) {
    card.inject(words[1], words.size() == 3 ? words[2] : "");
    result["ok"] = true;
  } else {
    throw std::invalid_argument(
        "the commands are: counters, violations, set KEY=VALUE, restore, inject NAME [ARG]");
  }
  return result;
}

}  // namespace

std::string run_command(Card& card, std::string_view line) {
  Json result;
  try {
    result = answer(card, words_of(line));
  } catch (const std::invalid_argument& error) {
    result["error"] = error.what();
  }
  return result.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace t3emu
