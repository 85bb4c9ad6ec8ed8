#include "analyzer/replay/host/order/host_polls.h"

#include "common/host/memory_calls.h"

namespace npusan {
namespace {

constexpr uint64_t kMostFlagBytes = 512;

// The address that a short copy to the host reads, or 0 for any other call.
uint64_t FlagReadBy(const HostCall& call) {
  uint64_t address = 0;
  const auto read = [&](auto row) {
    if (row.kind == Copy::kDeviceToHost && row.bytes <= kMostFlagBytes) address = row.source;
  };
  call.Match([&](calls::aclrtMemcpy row) { read(row); },
             [&](calls::aclrtMemcpyAsync row) { read(row); });
  return address;
}

}  // namespace

void HostPolls::Survey(const HostCall& call) {
  const std::pair thread(call.process, call.thread);
  const uint64_t address = FlagReadBy(call);
  if (address == 0) {
    if (latest_.empty()) return;
    if (call.is_launch() || ForEachCopy(call, [](const Copy&) {}) ||
        call.meaning == Call::aclmdlRIExecute || call.meaning == Call::aclmdlRIExecuteAsync) {
      latest_.erase(thread);
    }
    return;
  }
  Read& latest = latest_[thread];
  if (latest.site == call.site && latest.address == address) {
    sites_.emplace(call.site, address);
    in_vain_.insert(latest.call);
  }
  latest = {call.site, address, call.index};
}

HostPolls::Poll HostPolls::Of(const HostCall& call) const {
  if (!any() || !sites_.contains({call.site, FlagReadBy(call)})) return Poll::kNone;
  return in_vain_.contains(call.index) ? Poll::kInVain : Poll::kLast;
}

}  // namespace npusan
