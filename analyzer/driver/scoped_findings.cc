#include "analyzer/driver/scoped_findings.h"

#include <algorithm>

namespace npusan {
namespace {

template <typename List, typename Value>
void AddOnce(List& list, const Value& value) {
  if (std::find(list.rbegin(), list.rend(), value) == list.rend()) list.emplace_back(value);
}

void AddCall(const ReplayContext& context, const Caller* caller, uint32_t call, Scope& scope) {
  if (caller == nullptr) return;
  if (caller->rank) AddOnce(scope.ranks, *caller->rank);
  if (!caller->test.empty()) AddOnce(scope.tests, caller->test);
  if (context.tells_calls && (scope.calls.empty() || scope.calls.back() != call)) {
    scope.calls.push_back(call);
  }
}

// The argument that points into the extent's buffer: the nearest at or below its bytes, or else
// the nearest above.
const Argument* ArgumentFor(const Launch& launch, const Extent& extent) {
  const uint64_t start = extent.address - extent.offset;
  const auto distance = [&](const Argument& argument) {
    return argument.address <= extent.address ? std::pair(0, extent.address - argument.address)
                                              : std::pair(1, argument.address - extent.address);
  };
  const Argument* best = nullptr;
  for (const Argument& argument : launch.arguments) {
    if (argument.address - start < extent.buffer_size &&
        (best == nullptr || distance(argument) < distance(*best))) {
      best = &argument;
    }
  }
  return best;
}

}  // namespace

Finding& ScopedFindings::Report(const Kind& kind, const Actor& actor, const Site* site,
                                const Site* other) {
  Finding& finding = findings_.Report(kind, actor, site, other);
  AddCall(context_, context_.caller, context_.call, finding.scope);
  return finding;
}

void ScopedFindings::Complete(Finding& finding) const {
  Scope& scope = finding.scope;
  for (const uint32_t number : finding.launches.Sorted()) {
    const Launch launch = context_.launches.At(number);
    AddCall(context_, launch.caller, context_.launches.CallOf(number), scope);
    if (launch.tiling_key) AddOnce(scope.tiling_keys, *launch.tiling_key);
    if (!finding.extent || finding.extent->space != Space::kGm) continue;
    if (const Argument* argument = ArgumentFor(launch, *finding.extent)) {
      AddOnce(scope.arguments, argument->position);
    }
  }
  std::ranges::sort(scope.ranks);
}

}  // namespace npusan
