#include "analyzer/replay/unrecorded_order.h"

#include <bit>
#include <deque>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "common/host/launch_facts.h"
#include "common/host/memory_calls.h"
#include "common/isa/control_forms.h"
#include "common/trace/instruction_walk.h"
#include "common/vendor/unrecorded_access.h"

namespace npusan {
namespace {

// One instruction of a launch, as far as a poll could be made of it.
struct GmUse {
  uint32_t core;
  const Site* site;
  const Instruction* instruction;
  Range written;  // In GM.
  // GM that the scalar unit looks at here, directly or in a copy, and the site that read it.
  Range tested;
  const Site* reader = nullptr;
};

template <typename Visit>
void ForEachGmUse(const Trace& trace, uint64_t records, Visit&& visit) {
  struct Copy {
    const Site* site;
    Range gm;
    Range ub;
  };
  constexpr size_t kMostCopies = 16;
  std::deque<Copy> untested;
  absl::flat_hash_map<const Site*, FootprintCache> footprints;
  Registers registers;
  uint32_t last_core = Actor::kNoCore;
  bool is_known_poll = false;
  const auto follow = [&](uint32_t core, const Site& site, const Instruction& instruction) {
    if (std::exchange(last_core, core) != core) {
      registers = {};
      untested.clear();
    }
    if (instruction.info == nullptr) return;
    const InstructionInfo& info = *instruction.info;
    if (info.effect == Effect::kRegister) return registers.Apply(instruction);
    GmUse use{core, &site, &instruction};
    const bool is_exempt = std::exchange(is_known_poll, info.op == Op::npusan_poll);
    if (info.effect == Effect::kScalar || info.target == Space::kGm ||
        (info.target == Space::kUb && info.source == Space::kGm && !is_exempt)) {
      const std::vector<Access>& accesses = footprints[&site].Get(instruction, registers).accesses;
      if (accesses.empty()) return;
      const Access& first = accesses[0];
      if (first.space == Space::kGm && first.writes()) {
        use.written = first.hull;
      } else if (first.space == Space::kGm) {
        use.tested = first.hull;
        use.reader = &site;
      } else if (accesses.size() > 1) {
        std::erase_if(untested, [&](const Copy& copy) { return copy.ub.Overlaps(first.hull); });
        if (untested.size() == kMostCopies) untested.pop_front();
        untested.push_back({&site, accesses[1].hull, first.hull});
      } else if (const auto copy = std::ranges::find_if(
                     untested, [&](const Copy& one) { return one.ub.Overlaps(first.hull); });
                 copy != untested.end() && !first.writes()) {
        use.tested = copy->gm;
        use.reader = copy->site;
        untested.erase(copy);
      }
    }
    visit(use);
  };
  ForEachInstruction(trace, records, follow);
}

// A flag, or a row of flags, is no longer than this.
constexpr uint64_t kMostFlagBytes = 4096;

// The locations that the cores of one launch may be polling.
class TestedReads {
 public:
  struct Location {
    uint64_t end = 0;
    std::set<uint32_t> readers;
    bool has_core_writer = false;  // Another core of the launch.
    bool has_task_writer = false;  // Or it is read again, which nothing else would explain.
  };

  TestedReads(const Trace& trace, uint64_t records) {
    ForEachGmUse(trace, records, [&](const GmUse& use) { Read(use); });
    if (locations_.empty()) return;
    ForEachGmUse(trace, records, [&](const GmUse& use) {
      if (use.written.empty()) return;
      ForEachIn(use.written, [&](Location& location) {
        location.has_core_writer |= location.readers.size() > location.readers.count(use.core);
      });
    });
  }

  bool empty() const { return locations_.empty(); }

  template <typename Visit>
  void ForEachIn(Range range, Visit&& visit) {
    for (auto next = locations_.lower_bound(range.begin - std::min(range.begin, widest_));
         next != locations_.end() && next->first < range.end; ++next) {
      if (next->second.end > range.begin) visit(next->second);
    }
  }

 private:
  void Read(const GmUse& use) {
    if (use.reader == nullptr || use.tested.size() > kMostFlagBytes) return;
    Location& location = locations_[use.tested.begin];
    location.end = std::max(location.end, use.tested.end);
    location.readers.insert(use.core);
    // Only a loop makes one site read the same bytes twice in a row.
    const std::pair read(use.core, use.tested.begin);
    const auto [last, is_first] = last_reads_.try_emplace(use.reader, read);
    location.has_task_writer |= !is_first && std::exchange(last->second, read) == read;
    widest_ = std::max(widest_, use.tested.size());
  }

  absl::flat_hash_map<const Site*, std::pair<uint32_t, uint64_t>> last_reads_;
  std::map<uint64_t, Location> locations_;  // By start.
  uint64_t widest_ = 0;
};

// A barrier is recorded with the number of its members, or 0 for all cores.
std::optional<size_t> MembersOf(const Instruction& instruction) {
  if (instruction.op() != Op::npusan_core_barrier) return std::nullopt;
  const auto barrier = instruction.As<forms::CoreBarrier>();
  return std::popcount(barrier.low) + std::popcount(barrier.high);
}

}  // namespace

std::vector<Range> UnrecordedOrder::WritesAround(const Launch& launch) {
  constexpr ptrdiff_t kReach = 64;
  if (writers_.empty()) {
    trace_.ForEachCall([&](const HostCall& call) {
      std::vector<Range> written;
      ForEachCopy(call, [&](const Copy& copy) {
        written.push_back({copy.target.address, copy.target.address + copy.target.width});
      });
      if (written.empty() && !call.is_launch()) return;
      writers_.push_back({call.entry_number(), call.process, call.Argument("stream"),
                          call.is_launch(), std::move(written)});
    });
  }
  const auto own =
      std::ranges::lower_bound(writers_, EntryOf(launch.records), {}, &Writer::entry_number);
  std::vector<Range> ranges;
  if (own == writers_.end()) return ranges;
  for (auto other = own - std::min(kReach, own - writers_.begin());
       other != own + std::min(kReach, writers_.end() - own); ++other) {
    const bool is_ordered = other->stream ? other->stream == own->stream : other < own;
    if (other->process != own->process || is_ordered) continue;
    if (std::exchange(other->has_unread_records, false)) {
      ForEachGmUse(trace_, other->entry_number, [&](const GmUse& use) {
        if (use.written.empty() || use.written.size() > kMostFlagBytes) return;
        std::vector<Range>& written = other->written;
        if (written.empty() || written.back().end != use.written.begin)
          written.push_back(use.written);
        written.back().end = use.written.end;
      });
    }
    ranges.insert(ranges.end(), other->written.begin(), other->written.end());
  }
  return ranges;
}

UnrecordedOrder::Doubts UnrecordedOrder::Survey(const Launch& launch) {
  using Location = TestedReads::Location;
  TestedReads reads(trace_, launch.records);
  if (!reads.empty()) {
    for (const Range written : WritesAround(launch)) {
      reads.ForEachIn(written, [](Location& location) { location.has_task_writer = true; });
    }
  }
  std::map<size_t, std::set<uint32_t>> arrivals;  // By the number of members.
  ForEachGmUse(trace_, launch.records, [&](const GmUse& use) {
    if (const auto members = MembersOf(*use.instruction)) arrivals[*members].insert(use.core);
  });
  // More cores than members are several groups, which cannot be told apart.
  std::erase_if(arrivals, [](const auto& barrier) {
    return barrier.first == 0 || barrier.second.size() <= barrier.first;
  });

  Doubts doubts;
  std::map<uint32_t, Doubt> latest;  // By core.
  const Site* unrecorded = vendor::UnrecordedAccessIn(trace_, launch.records);
  ForEachGmUse(trace_, launch.records, [&](const GmUse& use) {
    Doubt& doubt =
        latest.try_emplace(use.core, Doubt{unrecorded, unrecorded, unrecorded}).first->second;
    if (use.reader != nullptr) {
      reads.ForEachIn(use.tested, [&](const Location& location) {
        if (location.has_core_writer) doubt.between_cores = use.reader;
        if (location.has_task_writer) doubt.between_tasks = use.reader;
        doubt.between_processes = use.reader;
        doubts[{use.reader->id, use.core}] = doubt;
      });
    }
    if (arrivals.contains(MembersOf(*use.instruction).value_or(0))) doubt.between_cores = use.site;
    if (doubt.between_cores != nullptr || doubt.between_processes != nullptr) {
      doubts[{use.site->id, use.core}] = doubt;
    }
  });
  return doubts;
}

const Site* UnrecordedOrder::Find(const Conflict& conflict) {
  if (conflict.space != Space::kGm) return nullptr;
  const Actor& earlier = conflict.earlier.actor;
  const bool in_one_launch = earlier.launch == conflict.later.actor.launch;
  if (in_one_launch && earlier.core == conflict.later.actor.core) return nullptr;
  const bool in_one_process =
      conflict.earlier_task == nullptr ||
      conflict.earlier_task->caller->process == conflict.later_task->caller->process;
  const auto cause = in_one_launch    ? &Doubt::between_cores
                     : in_one_process ? &Doubt::between_tasks
                                      : &Doubt::between_processes;
  for (const Touch* touch : {&conflict.later, &conflict.earlier}) {
    const Launch* launch = touch->actor.launch;
    if (launch == nullptr || touch->site->record == nullptr) continue;
    const auto [entry, is_new] = launches_.try_emplace(launch->number);
    if (is_new) entry->second = Survey(*launch);
    // Between launches a touch names no core.
    const uint32_t core = touch->actor.core == Actor::kNoCore ? 0 : touch->actor.core;
    for (auto next = entry->second.lower_bound({touch->site->id, core});
         next != entry->second.end() && next->first.first == touch->site->id &&
         next->first.second <= touch->actor.core;
         ++next) {
      if (const Site* site = next->second.*cause) return site;
    }
  }
  return nullptr;
}

}  // namespace npusan
