// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A peer's bytes, in pieces of any size, through MPA negotiation in either role.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

extern "C" {
#include "core/mpa.h"
}

namespace {

using Bytes = std::vector<uint8_t>;

void require(bool holds, const char* rule) {
  if (!holds) {
    std::fprintf(stderr, "broken rule: %s\n", rule);
    std::abort();
  }
}

void check_terms(const t3_mpa_terms& terms, const t3_mpa_frame& peer, bool initiator) {
  require(terms.ird <= T3_MAX_READ_DEPTH && terms.ord <= T3_MAX_READ_DEPTH, "depths fit the card");
  require(!terms.rtr || (initiator ? terms.ord : terms.ird) >= 1, "ready-to-receive has a depth");
  require(terms.crc || !peer.crc, "either side can ask for CRCs");
  require(terms.transmit_markers == peer.markers, "markers are sent as asked");
}

// Whatever we send, we would take ourselves.
void check_reply(t3_mpa_frame reply, const t3_mpa_frame& request, const t3_mpa_policy& policy) {
  reply.private_data = request.private_data;
  reply.private_length = request.private_length;
  Bytes bytes(T3_MPA_MAX_FRAME);
  const size_t length = t3_mpa_encode(bytes.data(), &reply);
  t3_mpa_frame back{};
  require(t3_mpa_decode(&back, bytes.data(), length, true, &policy) == T3_MPA_OK, "reply decodes");
  require(back.revision == request.revision && back.enhanced == request.enhanced &&
              back.peer_to_peer == request.peer_to_peer && back.rejected == reply.rejected,
          "reply mirrors the request");
  require(std::equal(back.private_data, back.private_data + back.private_length,
                     request.private_data, request.private_data + request.private_length),
          "private data survives");
}

void negotiate(const t3_mpa_frame& peer, const t3_mpa_policy& policy, t3_mpa_depths depths) {
  t3_mpa_terms terms{};
  if (peer.reply) {
    const t3_mpa_result result = t3_mpa_conclude(&terms, &peer, &policy, depths);
    require(result == T3_MPA_OK || !terms.rtr, "a Terminate is not held back");
  } else {
    t3_mpa_frame reply{};
    t3_mpa_accept(&reply, &terms, &peer, &policy, depths);
    check_reply(reply, peer, policy);
    t3_mpa_reject(&reply, &peer);
    check_reply(reply, peer, policy);
  }
  check_terms(terms, peer, peer.reply);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  const bool initiator = input.ConsumeBool();
  const t3_mpa_policy policy{input.ConsumeIntegralInRange<uint8_t>(0, 2), input.ConsumeBool(),
                             input.ConsumeBool(), input.ConsumeBool()};
  const t3_mpa_depths depths{input.ConsumeIntegralInRange<uint8_t>(0, T3_MAX_READ_DEPTH),
                             input.ConsumeIntegralInRange<uint8_t>(0, T3_MAX_READ_DEPTH)};
  const auto piece = input.ConsumeIntegralInRange<size_t>(1, 2 * T3_MPA_MAX_FRAME);

  // Half of the streams get the right key, so that a short run reaches what lies behind it.
  const std::string_view key = initiator ? MPA_KEY_REPLY : MPA_KEY_REQUEST;
  Bytes stream = input.ConsumeBool() ? Bytes(key.begin(), key.end()) : Bytes();
  for (const uint8_t byte : input.ConsumeRemainingBytes<uint8_t>()) {
    stream.push_back(byte);
  }

  for (size_t length = 0; length < stream.size();) {
    length = std::min(length + piece, stream.size());
    // Exactly what the driver would hold, so that AddressSanitizer sees any read beyond it.
    const Bytes held(stream.data(), stream.data() + std::min(length, T3_MPA_MAX_FRAME));
    t3_mpa_frame peer{};
    const t3_mpa_result result = t3_mpa_decode(&peer, held.data(), length, initiator, &policy);
    if (result == T3_MPA_OK) {
      negotiate(peer, policy, depths);
    }
    if (result != T3_MPA_INCOMPLETE) {
      break;
    }
    require(length < T3_MPA_MAX_FRAME, "an incomplete frame leaves room in the buffer");
  }
  return 0;
}
