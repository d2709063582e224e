// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "report/callgrind.h"

#include <cctype>
#include <sstream>

#include "lab/error.h"
#include "lab/text.h"

namespace t3bench {
namespace {

bool take_prefix(std::string_view& line, std::string_view prefix) {
  if (!line.starts_with(prefix)) return false;
  line.remove_prefix(prefix.size());
  return true;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

double second_number(std::string_view line) {
  std::string first;
  double second = 0;
  if (!(std::istringstream(std::string(line)) >> first >> second)) {
    throw t3lab::Error("callgrind wrote a line with no count: " + std::string(line));
  }
  return second;
}

}  // namespace

std::map<std::string, Profile> parse_callgrind(std::string_view text, std::string_view caller) {
  std::map<std::string, Profile> profiles;
  Profile* profile = nullptr;
  double operations = 0;
  std::string_view object;
  std::string_view file;
  std::string_view function_file;
  bool is_inclusive = false;

  for (std::string_view line : t3lab::complete_lines(text)) {
    if (take_prefix(line, "desc: Trigger: Client Request: ")) {
      profile = &profiles[std::string(line.substr(0, line.find(' ')))];
      operations = second_number(line);
    } else if (line.starts_with("desc: Trigger: ")) {
      profile = nullptr;
    } else if (take_prefix(line, "ob=")) {
      object = base_name(line);
    } else if (take_prefix(line, "fl=")) {
      file = function_file = base_name(line);
    } else if (take_prefix(line, "fi=") || take_prefix(line, "fe=")) {
      file = base_name(line);
    } else if (line.starts_with("fn=")) {
      file = function_file;
    } else if (profile != nullptr && !line.empty() && std::isdigit(line[0]) != 0 && !is_inclusive &&
               object != caller) {
      (*profile)[std::string(file == "???" ? object : file)] += second_number(line) / operations;
    }
    // The line after a call repeats what the callee's own lines say.
    is_inclusive = line.starts_with("calls=");
  }
  return profiles;
}

}  // namespace t3bench
