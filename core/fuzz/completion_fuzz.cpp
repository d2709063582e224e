// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Whatever the card writes, each request ends at most once and in order, and a flush ends them all.
#include <fuzzer/FuzzedDataProvider.h>

#include <array>
#include <cstdlib>

#include "core/tests/queue_rig.h"

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

t3_cqe any_cqe(FuzzedDataProvider& input) {
  const auto kind = input.ConsumeIntegralInRange<uint32_t>(0, 31);
  t3_cqe cqe = QueueRig::cqe(kind, input.ConsumeBool() ? input.ConsumeIntegralInRange(0, 31) : 0);
  cqe.cookie[0] = input.ConsumeIntegralInRange<uint32_t>(0, 127) - 8;
  cqe.rx.msn = htobe32(input.ConsumeIntegral<uint8_t>());
  if (input.ConsumeIntegral<uint8_t>() == 0xff) input.ConsumeData(&cqe, sizeof(cqe));
  return cqe;
}

void check(const QueueRig& rig, const std::vector<t3_completion>& seen) {
  std::array<uint64_t, 2> next{};
  std::array<bool, 2> failed{};
  for (const t3_completion& completion : seen) {
    const size_t side = completion.request.opcode == QueueRig::kReceive ? 1 : 0;
    const uint64_t id = completion.request.wr_id;
    // Only sends can be silent, and only until the first error.
    require(side == 1 || failed[side] ? id == next[side] : id >= next[side]);
    require(!failed[side] || completion.status != T3_STATUS_OK);
    next[side] = id + 1;
    failed[side] = completion.status != T3_STATUS_OK;
  }
  require(next[0] <= rig.wq.sq.head && next[1] == rig.wq.rq.head);
  require(rig.wq.sq.tail == rig.wq.sq.head && rig.cq.ready == nullptr);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  QueueRig rig(16);
  std::vector<t3_completion> seen;
  while (input.remaining_bytes() > 0) {
    switch (input.ConsumeIntegralInRange(0, 4)) {
      case 0:
        QueueRig::post(rig.wq.sq, input.PickValueInArray<uint8_t>(
                                      {0, T3_REQ_CQE, T3_REQ_CQE | T3_REQ_REPORT, T3_REQ_READ,
                                       T3_REQ_READ | T3_REQ_REPORT, T3_REQ_SOFT | T3_REQ_REPORT}));
        break;
      case 1:
        QueueRig::post(rig.wq.rq, 0);
        break;
      case 2:
        rig.write(any_cqe(input));
        break;
      case 3:
        t3_cq_peek(&rig.cq);
        break;
      default: {
        const bool overflowed = rig.unpolled() > rig.cq.mask;
        require(rig.poll(input.ConsumeIntegralInRange(0, 3), seen) != overflowed);
      }
    }
  }
  rig.flush(QueueRig::sent(size % 8, size % 2));
  if (rig.poll(1000, seen)) check(rig, seen);
  return 0;
}
