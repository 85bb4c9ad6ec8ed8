#include "analyzer/replay/unrecorded_order.h"

#include <bit>
#include <deque>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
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

// The locations that a core of one launch reads again without having written them itself.
class Rereads {
 public:
  struct Location {
    uint64_t end = 0;
    std::set<uint32_t> readers;
    std::set<const Site*> sites;  // That read it again.
    bool is_polled = false;       // Another core writes it.
  };

  // For one of the `known_polls`, a single read counts too.
  Rereads(const Trace& trace, uint64_t records, const std::set<const Site*>& known_polls) {
    ForEachGmUse(trace, records, [&](const GmUse& use) { Read(use, known_polls); });
    if (locations_.empty()) return;
    ForEachGmUse(trace, records, [&](const GmUse& use) {
      if (use.written.empty()) return;
      ForEachIn(use.written, [&](Location& location) {
        location.is_polled |= location.readers.size() > location.readers.count(use.core);
      });
    });
  }

  void AddPollsTo(std::set<const Site*>& polls) const {
    for (const auto& [begin, location] : locations_) {
      if (location.is_polled) polls.insert(location.sites.begin(), location.sites.end());
    }
  }

  template <typename Visit>
  void ForEachIn(Range range, Visit&& visit) {
    for (auto next = locations_.lower_bound(range.begin - std::min(range.begin, widest_));
         next != locations_.end() && next->first < range.end; ++next) {
      if (next->second.end > range.begin) visit(next->second);
    }
  }

 private:
  void Read(const GmUse& use, const std::set<const Site*>& known_polls) {
    // A loop that reads more than this is no poll.
    constexpr size_t kMostPerTurn = 1 << 12;
    if (std::exchange(core_, use.core) != use.core || read_.size() > kMostPerTurn) read_.clear();
    if (use.instruction->op() == Op::npusan_store) read_.erase(use.written.begin);
    if (use.reader == nullptr) return;
    if (read_.insert(use.tested.begin).second && !known_polls.contains(use.reader)) return;
    Location& location = locations_[use.tested.begin];
    location.end = std::max(location.end, use.tested.end);
    location.readers.insert(use.core);
    location.sites.insert(use.reader);
    widest_ = std::max(widest_, use.tested.size());
  }

  uint32_t core_ = 0;
  absl::flat_hash_set<uint64_t> read_;
  std::map<uint64_t, Location> locations_;  // By start.
  uint64_t widest_ = 0;
};

// A poll may pass at its first read, and then only its other runs show what it is.
std::set<const Site*> PollsOf(const Trace& trace, std::string_view kernel) {
  std::set<const Site*> polls;
  trace.ForEachCall([&](const HostCall& call) {
    if (!call.is_launch() || trace.KernelOf(call).name != kernel) return;
    Rereads(trace, call.entry_number(), {}).AddPollsTo(polls);
  });
  return polls;
}

// A barrier is recorded with the number of its members, or 0 for all cores.
std::optional<size_t> MembersOf(const Instruction& instruction) {
  if (instruction.op() != Op::npusan_core_barrier) return std::nullopt;
  const auto barrier = instruction.As<forms::CoreBarrier>();
  return std::popcount(barrier.low) + std::popcount(barrier.high);
}

}  // namespace

UnrecordedOrder::Doubts UnrecordedOrder::Survey(const Launch& launch) {
  const auto [polls, is_new] = polls_.try_emplace(launch.kernel);
  if (is_new) polls->second = PollsOf(trace_, launch.kernel);
  Rereads rereads(trace_, launch.records, polls->second);
  std::map<size_t, std::set<uint32_t>> arrivals;  // By the number of members.
  ForEachGmUse(trace_, launch.records, [&](const GmUse& use) {
    if (const auto members = MembersOf(*use.instruction)) arrivals[*members].insert(use.core);
  });
  // More cores than members are several groups, which cannot be told apart.
  std::erase_if(arrivals, [](const auto& barrier) {
    return barrier.first == 0 || barrier.second.size() <= barrier.first;
  });

  Doubts doubts;
  std::map<uint32_t, const Site*> causes;  // The latest of each core.
  const Site* unrecorded = vendor::UnrecordedAccessIn(trace_, launch.records);
  ForEachGmUse(trace_, launch.records, [&](const GmUse& use) {
    if (unrecorded != nullptr) causes.try_emplace(use.core, unrecorded);
    if (use.reader != nullptr) {
      rereads.ForEachIn(use.tested, [&](const Rereads::Location& location) {
        if (location.is_polled) causes[use.core] = use.reader;
        if (location.is_polled || location.readers.contains(use.core)) {
          doubts[{use.reader->id, use.core}] = {use.reader, true};
        }
      });
    }
    if (arrivals.contains(MembersOf(*use.instruction).value_or(0))) causes[use.core] = use.site;
    if (const auto cause = causes.find(use.core); cause != causes.end()) {
      doubts.try_emplace({use.site->id, use.core}, Doubt{cause->second});
    }
  });
  return doubts;
}

const Site* UnrecordedOrder::Find(const Conflict& conflict) {
  if (conflict.space != Space::kGm) return nullptr;
  const Actor& earlier = conflict.earlier.actor;
  const bool between_cores =
      earlier.launch == conflict.later.actor.launch && earlier.core != conflict.later.actor.core;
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
      if (next->second.is_poll || between_cores) return next->second.cause;
    }
  }
  return nullptr;
}

}  // namespace npusan
