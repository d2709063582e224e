// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "card.h"

#include "adapter/chip.h"

#include <stdexcept>

namespace t3emu {
namespace {

constexpr auto all_injections = std::to_array<InjectionInfo>({
    {"fatal_error", "", "raise an SGE parity error, after which cxgb3 resets the card"},
    {"doorbell_full", "",
     "report that the doorbell FIFO is filling; a real card follows it with doorbell_empty"},
    {"doorbell_empty", "", "report that the doorbell FIFO has drained"},
    {"doorbell_drop", "[COUNT]",
     "report lost doorbells, and lose the next COUNT (8), reporting each"},
    {"link_down", "[PORT]", "take the carrier from a port (0)"},
    {"link_up", "[PORT]", "give it back"},
    {"hang", "", "stop all DMA and traffic until resume or a reset; registers still answer"},
    {"vanish", "", "as hang, but registers read as all ones and ignore writes"},
    {"stall_offload", "", "stop fetching from the offload queues until resume or a reset"},
    {"stall_contexts", "", "leave the next context command busy until resume"},
    {"resume", "", "end hang, vanish, stall_offload and stall_contexts"},
    {"bad_crc", "[SKIP]", "send one FPDU with a wrong CRC, after SKIP (0) good ones"},
});

std::optional<uint64_t> checked_argument(std::string_view name, std::string_view argument) {
  const auto* info = std::find_if(all_injections.begin(), all_injections.end(),
                                  [&](const InjectionInfo& each) { return each.name == name; });
  if (info == all_injections.end())
    throw std::invalid_argument(
        fmt::format("unknown injection '{}'; t3emu --list injections names them", name));
  const auto number = parse_number(argument);
  if (!argument.empty() && (info->argument.empty() || !number))
    throw std::invalid_argument(
        fmt::format("injection '{}' takes {}", name,
                    info->argument.empty() ? "no argument" : "a whole number"));
  return number;
}

}  // namespace

std::span<const InjectionInfo> injection_table() { return all_injections; }

Card::Card(Platform& platform, const Switches& switches, const MacAddress& mac)
    : env_(platform, switches, uint64_t{be16(mac, 0)} << 32 | be32(mac, 2)),
      first_switches_(switches),
      mac_(mac),
      config_(switches, mac),
      outgoing_(env_, Direction::tx,
                [this](unsigned port, Bytes head, Bytes tail) {
                  if (health_ == Health::well) env_.platform.send_frame(port, head, tail);
                }),
      incoming_(
          env_, Direction::rx,
          [this](unsigned port, Bytes frame, Bytes /*tail*/) { chip_->receive(port, frame); }),
      chip_(std::make_unique<Chip>(env_, outgoing_, link_up_)) {}

Card::~Card() = default;

uint64_t Card::size_of(Space space) const {
  switch (space) {
    case Space::registers:
      return reg::space_size;
    case Space::doorbells:
      return env_.switches.bar2_size * mebibyte;
    case Space::msix_table:
      return 4 * kibibyte;
    case Space::configuration:
      break;
  }
  return PciConfig::size;
}

bool Card::read(Space space, uint64_t offset, MutableBytes target) {
  if (offset > size_of(space) || target.size() > size_of(space) - offset) return false;
  // The hypervisor keeps the MSI-X table, and doorbells cannot be read.
  std::fill(target.begin(), target.end(), space == Space::msix_table ? 0 : 0xff);
  if (space == Space::configuration) {
    config_.read(offset, target);
  } else if (space == Space::registers && word_access(space, offset, target.size())) {
    ++env_.counters.register_reads;
    put_le32(target, 0, chip_->read(static_cast<uint32_t>(offset)));
  }
  return true;
}

bool Card::write(Space space, uint64_t offset, Bytes source) {
  if (offset > size_of(space) || source.size() > size_of(space) - offset) return false;
  if (space == Space::configuration) {
    config_.write(offset, source);
    set_health(health_);
  } else if (space == Space::doorbells && word_access(space, offset, source.size())) {
    chip_->user_doorbell(offset, le32(source, 0));
  } else if (space == Space::registers && word_access(space, offset, source.size())) {
    ++env_.counters.register_writes;
    if (offset == reg::pl_rst && bit(le32(source, 0), 1))
      reset_chip();
    else
      chip_->write(static_cast<uint32_t>(offset), le32(source, 0));
  }
  return true;
}

bool Card::word_access(Space space, uint64_t offset, size_t size) {
  if (size == 4 && offset % 4 == 0) return health_ != Health::vanished;
  env_.violate(Violation::bad_register_access, "{} bytes at offset {:#x} of BAR {}", size, offset,
               space == Space::registers ? 0 : 2);
  return false;
}

void Card::set_interrupt_mode(InterruptMode mode) {
  interrupt_mode_ = mode;
  chip_->interrupts().set_mode(mode);
}

void Card::reset() {
  config_ = PciConfig(env_.switches, mac_);
  reset_chip();
}

void Card::reset_chip() {
  Counters& counters = env_.counters;
  chip_.reset();
  ++counters.resets;
  for (uint64_t* gauge : {&counters.live_tids, &counters.live_established, &counters.live_listeners,
                          &counters.live_qps, &counters.live_cqs, &counters.live_tpt_entries,
                          &counters.valid_tpt_entries})
    *gauge = 0;
  chip_ = std::make_unique<Chip>(env_, outgoing_, link_up_);
  set_interrupt_mode(interrupt_mode_);
  set_health(Health::well);
}

void Card::set_health(Health health) {
  health_ = health;
  chip_->allow_dma(health == Health::well && config_.bus_master());
}

void Card::wire_drained() { chip_->offload().wire_drained(); }

void Card::run() {
  constexpr unsigned timers_per_turn = 256;
  env_.timers.run(timers_per_turn);
}

void Card::inject(std::string_view name, std::string_view argument) {
  constexpr uint64_t default_drops = 8;
  const auto number = checked_argument(name, argument);
  if (name == "fatal_error") {
    chip_->interrupts().raise(SgeCause::parity_error);
  } else if (name == "doorbell_full" || name == "doorbell_empty") {
    chip_->interrupts().raise(name == "doorbell_full" ? SgeCause::doorbells_full
                                                      : SgeCause::doorbells_empty);
  } else if (name == "doorbell_drop") {
    chip_->drop_doorbells(number.value_or(default_drops));
    chip_->interrupts().raise(SgeCause::doorbell_dropped);
  } else if (name == "link_down" || name == "link_up") {
    if (number.value_or(0) >= env_.switches.ports())
      throw std::invalid_argument(fmt::format("this board has no port {}", argument));
    link_up_.at(number.value_or(0)) = name == "link_up";
  } else if (name == "hang" || name == "vanish") {
    set_health(name == "hang" ? Health::hung : Health::vanished);
  } else if (name == "stall_offload") {
    chip_->egress().stall_offload(true);
  } else if (name == "stall_contexts") {
    chip_->stall_contexts(true);
  } else if (name == "resume") {
    chip_->stall_contexts(false);
    chip_->egress().stall_offload(false);
    set_health(Health::well);
  } else if (name == "bad_crc") {
    chip_->rdma().spoil_crc_after(number.value_or(0));
  }
  env_.platform.log(fmt::format("injected {}{}{}", name, argument.empty() ? "" : " ", argument));
}

}  // namespace t3emu
