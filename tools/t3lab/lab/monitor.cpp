// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/monitor.h"

#include <nlohmann/json.hpp>

#include "lab/error.h"

namespace t3lab {

using nlohmann::json;

std::string Monitor::execute(const std::string& command, const std::string& arguments) {
  if (!std::exchange(negotiated_, true)) exchange("qmp_capabilities", "{}");
  return exchange(command, arguments);
}

void Monitor::remove_device(const std::string& id) {
  std::erase(removed_devices_, id);
  execute("device_del", json{{"id", id}}.dump());
  const Deadline deadline(kDefaultTimeout);
  while (std::erase(removed_devices_, id) == 0) next_message(deadline);
}

std::string Monitor::exchange(const std::string& command, const std::string& arguments) {
  channel_.send(json{{"execute", command}, {"arguments", json::parse(arguments)}}.dump());
  const Deadline deadline(kDefaultTimeout);
  for (;;) {
    const json reply = json::parse(next_message(deadline));
    if (reply.contains("return")) return reply["return"].dump();
    if (reply.contains("error")) throw Error("QEMU refused " + command + ": " + reply.dump());
  }
}

std::string Monitor::next_message(const Deadline& deadline) {
  const std::optional<std::string> line = channel_.receive(deadline);
  if (!line) throw Error("QEMU has ended");
  const json message = json::parse(*line);
  if (message.value("event", "") == "DEVICE_DELETED") {
    removed_devices_.push_back(message["data"].value("device", ""));
  }
  return *line;
}

}  // namespace t3lab
