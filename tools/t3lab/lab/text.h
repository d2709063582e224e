// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace t3lab {

// The lines that end in a newline, without it or a carriage return before it.
std::vector<std::string_view> complete_lines(std::string_view text);

std::string last_lines(std::string_view text, size_t count);

// Empty if there is no such file.
std::string read_file(const std::string& path);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

size_t occurrences(std::string_view text, std::string_view part);

}  // namespace t3lab
