// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/text.h"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace t3lab {

std::vector<std::string_view> complete_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    std::string_view line = text.substr(0, end);
    while (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
    text.remove_prefix(end + 1);
  }
  return lines;
}

std::string last_lines(std::string_view text, size_t count) {
  const std::string terminated = std::string(text) + (text.ends_with('\n') ? "" : "\n");
  const auto lines = complete_lines(terminated);
  const size_t first = lines.size() - std::min(count, lines.size());
  std::string result;
  for (size_t i = first; i < lines.size(); ++i) {
    if (i != first) result += '\n';
    result += lines[i];
  }
  return result;
}

std::string read_file(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  return contents.str();
}

size_t occurrences(std::string_view text, std::string_view part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

}  // namespace t3lab
