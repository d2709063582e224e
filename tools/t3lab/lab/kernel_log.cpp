// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lab/kernel_log.h"

#include <algorithm>
#include <array>
#include <span>

#include "lab/text.h"

namespace t3lab {
namespace {

using Lines = std::span<const std::string_view>;

constexpr size_t kEvidenceLines = 60;

constexpr std::array kHeadlines{
    "WARNING:",
    "BUG:",
    "BUG ",
    "kernel BUG",
    "Oops",
    "general protection fault",
    "divide error",
    "invalid opcode",
    "Kernel panic",
    "UBSAN:",
    "watchdog: BUG",
    "INFO: task ",
    "INFO: trying to register non-static key",
    "rcu: INFO:",
    "DMAR: [DMA",
    "DMAR: DRHD: handling fault",
    "unregister_netdevice: waiting for",
    "Disabling IRQ",
    "Out of memory:",
};

// A warning that is allowed only with both its function and its caller.
struct Allowance {
  std::string_view function;
  std::string_view caller;
};

constexpr std::array kAllowances{
    // When it stops a card, cxgb3 cancels work items of queue sets that it never initialised.
    Allowance{"__flush_work", "t3_sge_stop"},
    // Linux 6.12 on x86 warns whenever remap_pfn_range() gets no memory for its first page table.
    Allowance{"untrack_pfn", "remap_pfn_range_notrack"},
};

std::string_view without_time_stamp(std::string_view line) {
  while (line.starts_with('[') && contains(line, "]")) line.remove_prefix(line.find(']') + 1);
  if (line.starts_with(' ')) line.remove_prefix(1);
  return line;
}

bool is_headline(std::string_view line) {
  const std::string_view message = without_time_stamp(line);
  if (message.starts_with("kmemleak: ")) return contains(message, "new suspected memory leaks");
  return std::ranges::any_of(kHeadlines,
                             [&](const char* start) { return message.starts_with(start); });
}

// The compiler may have made a clone of the function, such as "f.isra.0".
bool names(std::string_view line, std::string_view function) {
  const std::string word = " " + std::string(function);
  return contains(line, word + "+") || contains(line, word + ".");
}

// `report` runs from its headline to the end of the log.
bool is_allowed(Lines report, bool growing) {
  for (const auto& [function, caller] : kAllowances) {
    if (!contains(report.front(), "WARNING:") || !names(report.front(), function)) continue;
    const auto end = std::ranges::find_if(report.subspan(1), [&](std::string_view line) {
      return names(line, caller) || contains(line, "---[ end trace") || is_headline(line);
    });
    if (end == report.end() ? growing : names(*end, caller) && !is_headline(*end)) return true;
  }
  return false;
}

}  // namespace

std::vector<KernelReport> find_kernel_reports(std::string_view log, bool growing) {
  const std::vector<std::string_view> lines = complete_lines(log);
  std::vector<KernelReport> reports;
  for (Lines rest = lines; !rest.empty(); rest = rest.subspan(1)) {
    if (!is_headline(rest.front()) || is_allowed(rest, growing)) continue;
    KernelReport report{std::string(without_time_stamp(rest.front())), {}};
    for (const std::string_view line : rest.first(std::min(rest.size(), kEvidenceLines))) {
      report.text.append(line).push_back('\n');
    }
    reports.push_back(std::move(report));
  }
  return reports;
}

}  // namespace t3lab
