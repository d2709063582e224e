// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "testbed/verbs.h"

#include "rdma/mpa.h"

namespace t3emu::testbed {
namespace {

Data wide(uint64_t value) { return words({bits(value, 63, 32), bits(value, 31, 0)}); }

Data encode(const std::vector<Segment>& segments) {
  Data bytes;
  for (const Segment& segment : segments)
    bytes = join({bytes, words({segment.stag, segment.length}), wide(segment.offset)});
  return bytes;
}

Data totals(const std::vector<Segment>& segments) {
  uint32_t length = 0;
  for (const Segment& segment : segments) length += segment.length;
  return words({length, static_cast<uint32_t>(segments.size())});
}

Data slot(uint32_t opcode, uint32_t flags, uint32_t cookie, Bytes body) {
  return join({words({opcode << 24 | 0x00c00000 | flags << 8,
                      static_cast<uint32_t>(2 + ((body.size() + 7) / 8)), cookie, 0}),
               body});
}

Data page_list(const Region& region) {
  Data pages((size_t{region.length} + 0xfff) / 0x1000 * 8);
  for (size_t page = 0; page < pages.size() / 8; ++page)
    put_be64(pages, 8 * page, region.address + (0x1000 * page));
  return pages;
}

}  // namespace

std::vector<Completion> Cq::poll() {
  std::vector<Completion> completions;
  for (;; ++consumed) {
    const Bytes entry = host->ram(address + (size_t{16} * (consumed % entries)), 16);
    if (bit(be32(entry, 0), 10) != (consumed / entries % 2 == 0)) return completions;
    completions.emplace_back(entry);
  }
}

uint32_t Cq::arm(bool solicited_only) const {
  host->write(0x00c, (solicited_only ? 0x60080000 : 0x20080000) | id);
  return bits(host->read(0x00c), 15, 0);
}

void Qp::post(Bytes slot) {
  Host& host = *send_cq.host;
  std::array<uint8_t, 4> value{};
  put_le32(value, 0, ring.id);
  host.fill(ring, slot);
  host.card.write(Space::doorbells, (uint64_t{ring.id} << 7) & ~uint64_t{0xfff}, value);
}

Data Qp::init_request(bool initiator) const {
  const uint32_t flags = bit_if(initiator, 0) | bit_if(ready_to_receive, 2) | end.channel << 4;
  return join({words({0x10000000, end.tid << 8, 0, 0, ring.id, test_pd, send_cq.id, receive_cq.id,
                      rqt_offset, rqt_entries,
                      uint32_t{mpa} << 24 | uint32_t{capabilities} << 16 | end.segment_size,
                      flags << 16 | announced, ord, ird}),
               wide(ring.address), words({ring.slots, end.next_received})});
}

void Qp::send_ready_to_receive() const {
  end.host->send(end.host->offload,
                 words({0x16000000, end.tid << 8, 0, 0, 0x01000000, 1, 0, 1, 1, 0, 0, 1}));
}

void Qp::terminate(uint16_t codes) const {
  end.host->send(end.host->offload, words({0x14000300, end.tid << 8, 0, 0, 0x07000000, 0, 4, 0,
                                           uint32_t{codes} << 16, 0}));
}

Verbs::Verbs(Pair& pair, Host& host)
    : pair_(pair),
      host_(host),
      control_qp_{.id = 65527, .address = host.allocate(size_t{128} * 256), .slots = 256} {
  const auto page = static_cast<uint32_t>(control_qp_.address >> 12);
  host.write_context(0x10080000, {0x00010000, 0, 0xe0000000, 0});
  host.send(host.control, words({0x1b000000, 0, 0, 0, 8, 0, 0, 0, 0x03000000, 0x00fff703,
                                 0x88008400, page >> 16, page << 16 | 256, 16}));
}

void Verbs::write_card_memory(uint32_t address, Bytes data, bool wait) {
  for (uint32_t piece = 1; !data.empty(); ++piece) {
    Data payload = join({data.first(std::min<size_t>(data.size(), 96))});
    data = data.subspan(payload.size());
    const auto units = static_cast<uint32_t>((payload.size() + 31) / 32);
    const bool completes = data.empty() || piece % 128 == 0;
    payload.resize(size_t{32} * units);
    host_.fill(control_qp_, join({words({0x1cc00000 | bit_if(completes, 8),
                                         65527 << 8 | (3 + (4 * units)), 0, control_qp_.produced,
                                         3U << 28 | address >> 5, units << 28 | (1 + (4 * units))}),
                                  payload}));
    address += 96;
    if (completes) host_.doorbell(control_qp_);
    if (completes && wait) {
      pair_.run_until([this] { return !host_.messages.empty(); });
      host_.take(notification);
    }
  }
}

Region Verbs::reserve(uint32_t length) {
  const Region region{.host = &host_,
                      .stag = next_stag_ += 0x100,
                      .address = host_.allocate(length),
                      .length = length,
                      .pbl_index = next_pbl_};
  next_pbl_ += ((length / 0x1000) + 32) & ~31U;
  return region;
}

Data Verbs::entry_for(const Region& region, uint32_t access, uint32_t pdid) {
  return join({words({0x80400000 | bits(region.stag, 7, 0) << 23 | pdid, access << 28 | 1U << 26,
                      region.pbl_index, region.length}),
               wide(region.address), words({0, region.length / 0x4000})});
}

Region Verbs::register_region(uint32_t length, uint32_t access, uint32_t pdid) {
  const Region region = reserve(length);
  write_card_memory(pbl_base + (8 * region.pbl_index), page_list(region));
  write_entry(region.stag, entry_for(region, access, pdid));
  return region;
}

Region Verbs::allocate_region(uint32_t pages) {
  const Region region = reserve(pages * 0x1000);
  write_entry(region.stag,
              words({0xff800000 | test_pd, 1U << 26, region.pbl_index, 0, 0, 0, 0, pages >> 2}));
  return region;
}

Cq Verbs::create_cq(uint32_t entries) {
  const Cq cq{.host = &host_,
              .id = next_cq_++,
              .address = host_.allocate(size_t{16} * entries),
              .entries = entries};
  host_.write_context(0x10080000 | cq.id, {entries << 16, static_cast<uint32_t>(cq.address >> 12),
                                           0x20000000, 0x0001ffff});
  return cq;
}

Qp Verbs::create_qp(uint32_t slots) {
  return {
      .end = {},
      .ring = {.id = next_qp_++, .address = host_.allocate(size_t{128} * slots), .slots = slots},
      .send_cq = create_cq(),
      .receive_cq = create_cq(),
      .rqt_offset = std::exchange(next_rqt_, next_rqt_ + 1024)};
}

void RdmaPair::connect_responder(Qp& initiator, Qp& responder) {
  const auto exchange_frame = [this](End& sender, End& receiver) {
    const uint32_t end = receiver.next_received + 20;
    sender.tx_data(pattern(20), false);
    run_until([&] { return receiver.take_data(), receiver.next_received == end; });
  };
  std::tie(initiator.end, responder.end) = establish();
  exchange_frame(initiator.end, responder.end);
  responder.init(false);
  exchange_frame(responder.end, initiator.end);
}

void RdmaPair::connect_qps(Qp& initiator, Qp& responder) {
  connect_responder(initiator, responder);
  initiator.init(true);
  run(5 * millisecond);
}

Data send_wr(uint32_t cookie, const std::vector<Segment>& local, uint8_t flags, uint8_t operation,
             uint32_t invalidate) {
  return slot(0x14, flags | bit_if(operation >= 5, 2), cookie,
              join({words({uint32_t{operation} << 24, invalidate}), totals(local), encode(local)}));
}

Data inline_send_wr(uint32_t cookie, Bytes payload) {
  return slot(0x14, signalled, cookie,
              join({words({0x03000000, 0, static_cast<uint32_t>(payload.size()), 0}), payload}));
}

Data write_wr(uint32_t cookie, const std::vector<Segment>& local, const Segment& remote,
              uint8_t flags) {
  return slot(0x11, flags, cookie,
              join({words({0, remote.stag}), wide(remote.offset), totals(local), encode(local)}));
}

Data read_wr(const Segment& local, const Segment& remote, bool invalidate) {
  return slot(0x16, 0, 0,
              join({words({0x01000000 | bit_if(invalidate, 16), remote.stag}), wide(remote.offset),
                    encode({local})}));
}

Data receive_wr(const std::vector<Segment>& local) {
  Data body = join({words({0, static_cast<uint32_t>(local.size())}), encode(local)});
  body.resize(88);
  return slot(0x17, signalled, 0, body);
}

Data fast_register_wr(uint32_t cookie, const Region& region) {
  const Data pages = page_list(region);
  return slot(0x19, signalled, cookie,
              join({words({region.stag, region.length}), wide(region.address),
                    words({static_cast<uint32_t>(pages.size() / 8) << 24 | 0x10f, 0}), pages}));
}

Data invalidate_wr(uint32_t cookie, uint32_t stag, uint8_t flags) {
  return slot(0x1a, flags, cookie, words({stag, 0}));
}

Data fpdu(Bytes ulpdu) {
  Buffer framed = MpaEncoder::allocate(ulpdu.size());
  put_bytes(MpaEncoder::ulpdu_in(framed), 0, ulpdu);
  framed = MpaEncoder(false, true).seal(std::move(framed));
  return join({framed.bytes()});
}

}  // namespace t3emu::testbed
