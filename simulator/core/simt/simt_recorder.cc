#include "simulator/core/simt/simt_recorder.h"

namespace npusan::simulator {

SimtRecorder::SimtRecorder(probes::LaunchWords words, uint32_t block)
    : probe_(OpenProbes(words, block)) {}

void SimtRecorder::Append(Op op, Type type, std::span<const uint64_t> frames,
                          const uint64_t* operands, size_t count, std::span<const uint64_t> list) {
  if (!probe_.recording()) return;
  probe_.Append(HeaderOf(op, {type}, frames.size(), count, list.size()), frames.data(), operands,
                list.data());
}

void SimtRecorder::RecordTogether(const SimtSite& site, uint32_t warp, uint32_t lanes) {
  if (site.space == Space::kNone) return Record(site.op, site.frames, {warp, lanes});
  access_.form = {.warp = warp,
                  .lanes = lanes,
                  .space = Index(site.space),
                  .bytes = site.bytes,
                  .alignment = site.flags >> abi::kSimtAlignmentShift & 0xff,
                  .traits = site.flags & 0xff,
                  .operation = site.unseen + (site.flags >> abi::kSimtOperationShift & 0xf)};
  std::array<uint64_t, kWarpSize> storage;
  const std::span<const uint64_t> list = access_.Encode(storage);
  const auto operands = std::bit_cast<std::array<uint64_t, sizeof access_.form / 8>>(access_.form);
  Append(site.op, static_cast<Type>(site.flags >> abi::kSimtTypeShift), site.frames,
         operands.data(), operands.size(), list);
}

void SimtRecorder::RecordSteps(uint32_t warp, SimtThread* threads, uint32_t lanes) {
  std::array<const SimtThread::Executed*, kWarpSize> next, end;
  uint32_t pending = 0, ordered = 0;
  ForEachLane(lanes, [&](uint32_t lane) {
    SimtThread& thread = threads[lane];
    next[lane] = thread.steps.data();
    end[lane] = next[lane] + thread.steps.size();
    if (thread.steps.empty() || !probe_.recording()) return;
    pending |= 1U << lane;
    ordered |= (thread.starts_in_order ? 1U : 0U) << lane;
  });
  while (pending != 0) {
    // Steps in order come first, lane by lane as they were taken. After those the lane with the
    // most steps leads, so that the others wait for it where their paths join again.
    uint32_t leader = std::countr_zero(ordered != 0 ? ordered : pending);
    ForEachLane(ordered != 0 ? 0 : pending, [&](uint32_t lane) {
      if (end[lane] - next[lane] > end[leader] - next[leader]) leader = lane;
    });
    const SimtSite* site = next[leader]->site;
    uint32_t together = 0, count = 0;
    for (uint32_t rest = ordered != 0 ? ordered : pending; rest != 0; rest &= rest - 1) {
      const uint32_t lane = std::countr_zero(rest);
      if (next[lane]->site != site) {
        if (ordered != 0) break;
        continue;
      }
      together |= 1U << lane;
      access_.addresses[count++] = next[lane]->address;
      if (++next[lane] == end[lane]) pending &= ~(1U << lane);
    }
    ordered &= ~together;
    RecordTogether(*site, warp, together);
  }
  ForEachLane(lanes, [&](uint32_t lane) {
    threads[lane].steps.clear();
    threads[lane].starts_in_order = false;
  });
}

}  // namespace npusan::simulator
