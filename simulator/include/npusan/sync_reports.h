// The mstx annotations with which a kernel describes synchronization of its own making.
#pragma once

#include "builtin_support.h"

namespace npusan::builtin {

struct ReportedMailbox {
  uint64_t address;
  uint16_t flag;
  uint32_t pipe;
  bool repeats;
};
struct ReportedBarrier {
  uint32_t count;
  const uint32_t* cores;
  bool vectors_only;
  bool drains;
};
struct ReportedEvent {
  int32_t event;
  int32_t peer;
  bool drains;
};
struct ReportedSignal {
  uint64_t address;
  int64_t value;
  uint32_t comparison;  // Of a wait only.
};

NPUSAN_BUILTIN void ReportSync(uint32_t id, const void* payload) {
  const auto* mailbox = static_cast<const ReportedMailbox*>(payload);
  const auto* barrier = static_cast<const ReportedBarrier*>(payload);
  const auto* event = static_cast<const ReportedEvent*>(payload);
  const auto* signal = static_cast<const ReportedSignal*>(payload);
  if (id == 0) npusan_mailbox_set(mailbox->pipe, mailbox->address, mailbox->flag, false);
  if (id == 1)
    npusan_mailbox_wait(mailbox->pipe, mailbox->address, mailbox->flag, mailbox->repeats);
  if (id == 5) npusan_event_set(event->event, event->peer, event->drains);
  if (id == 6) npusan_event_wait(event->event, event->peer, event->drains);
  if (id == 7) npusan_signal_set(signal->address, signal->value, 0);
  if (id == 8) npusan_signal_wait(signal->address, signal->value, signal->comparison);
  if (id == 4) {
    uint64_t members[2] = {};
    for (uint32_t i = 0; i < barrier->count && i < 128; ++i) {
      const uint32_t core = barrier->cores == nullptr ? i : barrier->cores[i];
      if (core < 128) members[core / 64] |= uint64_t{1} << core % 64;
    }
    npusan_core_barrier(members[0], members[1], barrier->vectors_only, barrier->drains);
  }
}

}  // namespace npusan::builtin
