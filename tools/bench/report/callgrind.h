// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace t3bench {

// Instructions per operation, by source file.
using Profile = std::map<std::string, double>;

// Reads callgrind's uncompressed output, in which each part was requested as "NAME OPERATIONS".
// What ran in the object `caller` is left out, so the rest is what it called, inclusively.
std::map<std::string, Profile> parse_callgrind(std::string_view text, std::string_view caller);

}  // namespace t3bench
