// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#pragma once

#include <string>
#include <string_view>

namespace t3emu {

class Card;

// Runs one line from the control socket. Returns one line of JSON, without the newline.
std::string run_command(Card& card, std::string_view line);

}  // namespace t3emu
