// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the lab and its agent in a guest say to each other over a virtio serial port.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace t3lab {

enum class MessageType : uint8_t {
  // To the guest
  run,           // data: a bash command
  run_terminal,  // the same, on a pseudo-terminal
  input,         // data: keys typed on that terminal
  signal,        // value: a signal for the job's process group
  // From the guest
  ready,
  output,  // data
  exited,  // value: the status
};

struct Message {
  MessageType type = MessageType::ready;
  uint32_t job = 0;
  int32_t value = 0;
  std::string data = {};
};

// Both ends are x86-64, so the header travels as it lies in memory.
struct MessageHeader {
  uint32_t type;
  uint32_t job;
  int32_t value;
  uint32_t size;
};

inline std::string encode(const Message& message) {
  const MessageHeader header{static_cast<uint32_t>(message.type), message.job, message.value,
                             static_cast<uint32_t>(message.data.size())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) + message.data;
}

// Removes the first message from `stream`, if all of it has arrived.
inline std::optional<Message> take_message(std::string& stream) {
  MessageHeader header{};
  if (stream.size() < sizeof(header)) return std::nullopt;
  std::memcpy(&header, stream.data(), sizeof(header));
  if (stream.size() - sizeof(header) < header.size) return std::nullopt;
  Message message{static_cast<MessageType>(header.type), header.job, header.value,
                  stream.substr(sizeof(header), header.size)};
  stream.erase(0, sizeof(header) + header.size);
  return message;
}

}  // namespace t3lab
