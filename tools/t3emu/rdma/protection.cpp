// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma/protection.h"

namespace t3emu {
namespace {

uint32_t index_of(uint32_t stag) { return stag >> 8; }

bool is_local(Access access) {
  return access == Access::local_read || access == Access::local_write;
}

}  // namespace

TptEntry Protection::entry(uint32_t index) const {
  TptEntry found;
  const CardRegion tpt = memory_.tpt();
  if (tpt.holds(index * TptEntry::size, TptEntry::size))
    memory_.read(tpt.base + (index * TptEntry::size), found.bytes);
  return found;
}

bool Protection::host_write(uint32_t index, const TptEntry& written) {
  const bool odd_type =
      written.type() != TptEntry::Type::region && written.type() != TptEntry::Type::window;
  if (written.allocated() &&
      (index == 0 || odd_type || !written.by_address() || written.refuses_remote_invalidation() ||
       written.page_code() > largest_page_code))
    env_.violate(Violation::bad_tpt_entry, "index {:#x} begins {:016x}", index,
                 be64(written.bytes, 0));

  const bool in_place = written.valid() && entry(index).allocated();
  store(index, written);
  if (written.valid()) origins_[index] = in_place ? Origin::in_place : Origin::at_once;
  env_.counters.assumed_registrations += in_place ? 1 : 0;
  return in_place;
}

Status Protection::resolve(const RdmaInit& qp, const Segment& segment, Access access,
                           Place& place) const {
  if (segment.stag == 0) {
    place = {.direct = true, .offset = segment.offset};
    return qp.privileged() && is_local(access) ? Status::success : Status::bad_stag;
  }
  if (segment.length == 0 && !env_.switches.zero_length_checks) return Status::success;
  const TptEntry found = entry(index_of(segment.stag));
  place = {.pbl_index = found.pbl_index(),
           .page_code = found.page_code(),
           .offset = segment.offset - found.start() + (found.start() % found.page_size())};
  return check(qp, found, segment, access);
}

Status Protection::check(const RdmaInit& qp, const TptEntry& found, const Segment& segment,
                         Access access) const {
  if (!found.matches(segment.stag)) return Status::bad_stag;
  Status bounds =
      found.contains(segment.offset, segment.length) ? Status::success : Status::out_of_bounds;
  if (segment.offset + segment.length < segment.offset) bounds = Status::wrap;
  if (env_.switches.bounds_first && bounds != Status::success) return bounds;
  if (found.pdid() != qp.pdid) return Status::wrong_pd;
  if (found.type() == TptEntry::Type::window && found.qpid() != qp.qpid) return Status::wrong_qp;
  if (!found.permits(access) || (access == Access::remote_read && !qp.allows_reads()))
    return Status::access_denied;
  return bounds;
}

template <typename Span, typename Move>
Status Protection::transfer(Place place, Span bytes, Move move) {
  if (place.direct) {
    move(place.offset, bytes);
    return Status::success;
  }
  const CardRegion pbl = memory_.pbl();
  const unsigned shift = base_page_shift + place.page_code;
  const uint64_t page_size = uint64_t{1} << shift;
  while (!bytes.empty()) {
    const uint64_t index = place.pbl_index + (place.offset >> shift);
    if (!pbl.holds(index * flit_size, flit_size)) return Status::pbl_out_of_range;
    std::array<uint8_t, flit_size> stored{};
    memory_.read(pbl.base + (index * flit_size), stored);
    const uint64_t page = be64(stored, 0);
    const uint64_t within = place.offset & (page_size - 1);
    const Span piece = bytes.first(std::min<uint64_t>(bytes.size(), page_size - within));
    if ((page & (page_size - 1)) != 0)
      env_.violate(Violation::bad_page_address, "PBL entry {:#x} is {:#x}, with pages of {:#x}",
                   index, page, page_size);
    move(page + within, piece);
    bytes = bytes.subspan(piece.size());
    place.offset += piece.size();
  }
  return Status::success;
}

Status Protection::read(const Place& place, MutableBytes target) {
  return transfer(place, target, [this](uint64_t address, MutableBytes piece) {
    env_.dma_read(address, piece, "an RDMA buffer");
  });
}

Status Protection::write(const Place& place, Bytes source) {
  return transfer(place, source, [this](uint64_t address, Bytes piece) {
    env_.dma_write(address, piece, "an RDMA buffer");
  });
}

Status Protection::write_pages(uint32_t pbl_index, Bytes pages) {
  const CardRegion pbl = memory_.pbl();
  if (!pbl.holds(pbl_index * flit_size, pages.size())) return Status::pbl_out_of_range;
  memory_.write(pbl.base + (pbl_index * flit_size), pages);
  return Status::success;
}

Status Protection::fast_register(const RdmaInit& qp, const Registration& registration,
                                 Bytes pages) {
  const uint32_t index = index_of(registration.stag);
  TptEntry found = entry(index);
  if (!found.allocated() || found.type() != TptEntry::Type::region ||
      (found.valid() && !env_.switches.reregister_valid))
    return Status::bad_stag;
  if (found.pdid() != qp.pdid) return Status::wrong_pd;
  if (pages.size() / flit_size > found.most_pages() ||
      write_pages(found.pbl_index(), pages) != Status::success)
    return Status::pbl_out_of_range;
  found.make_valid(registration, 0);
  store(index, found);
  ++env_.counters.rdma_fast_registers;
  return Status::success;
}

Status Protection::bind(const RdmaInit& qp, uint32_t region_stag, const Registration& window,
                        uint32_t pbl_index) {
  const TptEntry region = entry(index_of(region_stag));
  TptEntry found = entry(index_of(window.stag));
  if (!region.matches(region_stag) || region.type() != TptEntry::Type::region ||
      !found.allocated() || found.type() != TptEntry::Type::window ||
      found.key() != bits(window.stag, 7, 0))
    return Status::bad_stag;
  if (region.pdid() != qp.pdid || found.pdid() != qp.pdid) return Status::wrong_pd;
  if (!qp.allows_bind() || !region.permits_windows()) return Status::access_denied;
  if (!region.contains(window.start, window.length)) return Status::out_of_bounds;
  found.make_valid(window, qp.qpid);
  found.set_pbl_index(pbl_index);
  found.set_link(index_of(region_stag));
  store(index_of(window.stag), found);
  ++env_.counters.rdma_binds;
  return Status::success;
}

Status Protection::invalidate(const RdmaInit& qp, uint32_t stag, bool by_peer) {
  const uint32_t index = index_of(stag);
  TptEntry found = entry(index);
  const bool already_invalid =
      found.allocated() && !found.valid() && !by_peer && !env_.switches.reinvalidate_fails;
  if (!found.matches(stag) && !already_invalid) return Status::bad_stag;
  if (found.pdid() != qp.pdid) return Status::wrong_pd;
  if (found.valid() && found.type() == TptEntry::Type::window && found.qpid() != qp.qpid)
    return Status::wrong_qp;
  if (found.type() == TptEntry::Type::region && found.link() != 0) return Status::windows_bound;

  // No driver can keep a peer from naming an ordinary region, so that is counted and not blamed.
  if (const auto origin = origins_.find(index); origin != origins_.end()) {
    if (origin->second == Origin::in_place)
      ++env_.counters.assumed_invalidations;
    else if (by_peer)
      ++env_.counters.assumed_remote_invalidations;
    else
      env_.violate(Violation::invalidate_ordinary_mr, "QP {} invalidates STag {:#x}", qp.qpid,
                   stag);
  }
  found.invalidate();
  store(index, found);
  ++env_.counters.rdma_invalidations;
  return Status::success;
}

void Protection::store(uint32_t index, const TptEntry& updated) {
  const TptEntry old = entry(index);
  Counters& counters = env_.counters;
  counters.live_tpt_entries +=
      static_cast<uint64_t>(updated.allocated()) - static_cast<uint64_t>(old.allocated());
  counters.valid_tpt_entries +=
      static_cast<uint64_t>(updated.valid()) - static_cast<uint64_t>(old.valid());
  memory_.write(memory_.tpt().base + (index * TptEntry::size), updated.bytes);
  origins_.erase(index);
  count_window(updated, 1);
  count_window(old, -1);
}

void Protection::count_window(const TptEntry& window, int change) {
  if (!window.valid() || window.type() != TptEntry::Type::window) return;
  TptEntry region = entry(window.link());
  if (!region.allocated() || region.type() != TptEntry::Type::region ||
      (change < 0 && region.link() == 0))
    return;
  region.set_link(region.link() + static_cast<uint32_t>(change));
  memory_.write(memory_.tpt().base + (window.link() * TptEntry::size), region.bytes);
}

}  // namespace t3emu
