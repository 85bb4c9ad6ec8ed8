#include "tests/model/naive_model.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "common/isa/constant_result.h"
#include "common/isa/cube_forms.h"
#include "common/isa/pipe_queues.h"
#include "tests/model/naive_memory.h"
#include "tests/model/naive_order.h"
#include "tests/support/all_calls.h"

namespace npusan::testing {
namespace {

constexpr size_t kMostSteps = 6000;
constexpr uint64_t kMostBytes = 8 << 20;

Fault Pair(const std::string& kind, const Site* a, const Site* b) {
  return {kind, std::min(a->place, b->place), std::max(a->place, b->place)};
}

template <typename Visit>
void ForEachByte(const Footprint& footprint, const Access& access, Visit&& visit) {
  for (const Piece& piece : footprint.PiecesOf(access)) {
    piece.box.ForEachRun([&](uint64_t address, uint64_t bytes) {
      for (uint64_t i = 0; i < bytes; ++i) visit(address + i, piece.content);
    });
  }
}

bool UsesTensors(const Site* site) {
  return std::ranges::any_of(site->frames, &Frame::is_tensor_interface);
}

bool IsBeyondTheModel(Call id) {
  return id == Call::aclmdlRICaptureBegin || id == Call::aclrtWaitAndResetNotify ||
         id == Call::aclrtMapMem || id == Call::aclrtIpcMemImportByKey ||
         id == Call::__sanitizer_report_malloc || id == Call::mstxMemRegionsRegister;
}

bool IsIgnored(Op op) {
  return op == Op::npusan_end || op == Op::npusan_tensor || op == Op::npusan_buffer ||
         op == Op::npusan_stored || (op >= Op::npusan_view && op <= Op::npusan_free_tensor);
}

// A fractal of 16 by 16 words has two of the hardware's units, which always go together.
std::set<uint64_t> UnitsOf(const Footprint& footprint) {
  std::set<uint64_t> units;
  for (const Access& access : footprint.accesses) {
    if (access.space != Space::kL0C) continue;
    ForEachByte(footprint, access,
                [&](uint64_t address, Content) { units.insert(address / 1024); });
  }
  return units;
}

// Gives each poll's writes to the step that acts on them. Returns false for a flag that has been
// right before.
bool ResolvePolls(std::vector<Step>& steps) {
  std::set<uint32_t> tested;
  for (const Step& step : steps) {
    if (step.op() == Op::npusan_poll_test) tested.insert(step.site->place);
  }
  std::map<uint32_t, std::vector<uint64_t>> untested;  // By core.
  for (size_t i = 0; i < steps.size(); ++i) {
    Step& step = steps[i];
    if (step.op() == Op::npusan_poll_test) {
      step.seen_writes = std::exchange(untested[step.core], {});
      for (size_t k = 0; k + 1 < step.list.size(); k += 2) {
        if (step.list[k + 1] != forms::kNoWrite) return false;
        step.seen_writes.push_back(step.list[k]);
      }
    }
    if (step.op() != Op::npusan_poll || i + 1 == steps.size()) continue;
    Step& read = steps[i + 1];
    read.polls = read.pipe == Pipe::kScalar || tested.contains(read.site->place);
    if (!read.polls) continue;
    std::ranges::copy(
        step.list,
        std::back_inserter(read.pipe == Pipe::kScalar ? read.seen_writes : untested[step.core]));
  }
  return true;
}

// A poll races only as a copy of what its own core has just written.
bool IsExcusedAsPoll(const Step& earlier, const Access& old, const Step& later, const Access& now) {
  if (now.space != Space::kGm) return false;
  return earlier.polls ||
         (later.polls && (earlier.core != later.core || later.pipe == Pipe::kScalar ||
                          old.kind == AccessKind::kAtomic || !old.hull.Contains(now.hull)));
}

// The model does not follow where bytes come from, and the analyzer reports some at their origin.
const Fault kUndefinedInKernel{"uninitialized-read", 0, 0};

class Model {
 public:
  explicit Model(const Trace& trace) : trace_(trace) {}

  std::optional<Faults> Run() {
    for (const HostCall& call : AllCalls(trace_)) {
      if (call.status() != 0) continue;
      const Call id = call.site->call->call;
      if (IsBeyondTheModel(id)) return std::nullopt;
      if (id == Call::aclrtMalloc)
        blocks_.push_back({call.arguments[0], call.arguments[0] + call.arguments[1]});
      if (id == Call::aclrtMemset || id == Call::aclrtMemsetAsync) Transfer(call, std::nullopt);
      if (id == Call::aclrtMemcpy || id == Call::aclrtMemcpyAsync)
        Transfer(call, call.arguments[2]);
      if (call.is_launch() && !Launch(call)) return std::nullopt;
      if (bytes_ > kMostBytes) return std::nullopt;
    }
    return faults_;
  }

 private:
  struct Entry {
    size_t step;
    const Access* access;
    uint32_t earlier;  // The rest of the list.
  };

  Range BlockAt(uint64_t address) const {
    const auto found =
        std::ranges::find_if(blocks_, [&](Range block) { return block.Contains(address); });
    return found == blocks_.end() ? Range() : *found;
  }

  void Transfer(const HostCall& call, std::optional<uint64_t> source) {
    bytes_ += call.arguments[3];
    if (bytes_ > kMostBytes) return;
    const auto is_outside = [&](uint64_t address) {
      return !BlockAt(address).empty() && address + call.arguments[3] > BlockAt(address).end;
    };
    const bool is_faulty = is_outside(call.arguments[0]) || (source && is_outside(*source));
    if (is_faulty) faults_.insert(Pair("out-of-bounds", call.site, call.site));
    States data(call.arguments[3], State::kDefined);
    if (source && !BlockAt(*source).empty() && !is_faulty) {
      for (uint64_t i = 0; i < data.size(); ++i) data[i] = gm_[*source + i].state;
    }
    const bool stays = !BlockAt(call.arguments[0]).empty();
    const auto has = [&](State state) { return std::ranges::count(data, state) != 0; };
    if (has(State::kBlank) && !(stays && has(State::kDefined))) TellBlank(data);
    const size_t defined = std::ranges::count(data, State::kDefined);
    if (stays) {
      for (uint64_t i = 0; i < data.size(); ++i)
        gm_[call.arguments[0] + i].state =
            data[i] == State::kUnwritten ? State::kUndefined : data[i];
    } else if (defined != data.size()) {
      const bool is_error = defined == 0 || std::ranges::count(data, State::kMixed) != 0;
      faults_.insert(
          Pair(is_error ? "uninitialized-read" : "uninitialized-read (w)", call.site, call.site));
    }
  }

  void TellBlank(States& states) {
    faults_.insert(kUndefinedInKernel);
    std::ranges::replace(states, State::kBlank, State::kDefined);
  }

  bool ReadSteps(const HostCall& call) {
    steps_.clear();
    const std::vector<InstructionChunk> all = trace_.ChunksOf(call.entry_number());
    for (uint32_t core = 0; core < shape_.cores(); ++core) {
      const auto chunks = std::ranges::equal_range(all, core, {}, &InstructionChunk::core);
      if (!ReadCore(core, {chunks.begin(), chunks.end()})) return false;
    }
    return ResolvePolls(steps_);
  }

  bool ReadCore(uint32_t core, std::span<const InstructionChunk> chunks) {
    InstructionCursor cursor;
    cursor.Start(trace_.sites, chunks);
    Registers registers;
    uint64_t record = 0;
    for (Instruction instruction; const Site* site = cursor.Next(instruction); ++record) {
      const InstructionInfo& info = *instruction.info;
      if (ClearsUnitFlags(instruction)) return false;
      if (info.effect == Effect::kRegister) registers.Apply(instruction);
      if (info.effect == Effect::kRegister || IsIgnored(info.op)) continue;
      const bool is_poll = info.op == Op::npusan_poll || info.op == Op::npusan_poll_test;
      if (!info.touches_memory() && !is_poll &&
          (info.effect != Effect::kSync || info.op > Op::dcci))
        return false;
      Step& step = steps_.emplace_back(
          Step{site,
               core,
               PipeOf(instruction),
               {instruction.operands, instruction.operands + info.operands.size()}});
      step.list.assign(instruction.list.begin(), instruction.list.end());
      step.record = record;
      if (info.touches_memory()) ComputeFootprint(instruction, registers, step.footprint);
      for (const Piece& piece : step.footprint.pieces) bytes_ += piece.box.bytes();
      if (steps_.size() > kMostSteps || bytes_ > kMostBytes) return false;
      step.unit_flag = UnitFlagOf(instruction);
      step.units = UnitsOf(step.footprint);
    }
    return true;
  }

  bool Launch(const HostCall& call) {
    const KernelInfo& kernel = trace_.KernelOf(call);
    shape_ = {static_cast<uint32_t>(call.arguments[1]), kernel.cubes_per_block,
              kernel.vectors_per_block};
    assumes_sync_ = kernel.auto_sync == KernelInfo::AutoSync::kAssumed;
    if (!kernel.probed || !ReadSteps(call)) return false;
    on_chip_.clear();
    gm_.ForgetHistories();
    entries_.assign(1, {});
    cached_stores_.clear();
    NaiveOrder order(steps_, shape_, faults_);
    has_output_ = has_read_blank_ = false;
    if (!order.Run([&](size_t step) { Execute(step, order); })) faults_.emplace("deadlock", 0, 0);
    if (has_read_blank_ && !has_output_) faults_.insert(kUndefinedInKernel);
    return true;
  }

  ByteMemory& MemoryOf(const Step& step, const Access& access) {
    return access.space == Space::kGm ? gm_ : on_chip_[{step.core, access.space}];
  }

  bool IsInBounds(const Step& step, const Access& access) const {
    const uint64_t bank = access.space == Space::kFixpipe ? access.address >> 16 << 16 : 0;
    const uint64_t capacity = CapacityOf(*trace_.chip, shape_.KindOf(step.core), access.space);
    const Range bounds =
        access.space == Space::kGm ? BlockAt(access.address) : Range{bank, bank + capacity};
    bool inside = true;
    ForEachByte(step.footprint, access,
                [&](uint64_t address, Content) { inside &= bounds.Contains(address); });
    return inside;
  }

  void Execute(size_t index, NaiveOrder& order) {
    const Step& step = steps_[index];
    std::vector<bool> sound;
    std::set<std::pair<const Entry*, const Access*>> shared;
    for (const Access& access : step.footprint.accesses) {
      sound.push_back(IsInBounds(step, access));
      if (!sound.back()) faults_.insert(Pair("out-of-bounds", step.site, step.site));
      if (access.address % access.alignment != 0)
        faults_.insert(Pair("misaligned", step.site, step.site));
      if (sound.back()) Remember(index, access, shared);
    }
    const auto conflicts = [&](const Entry& entry, const Access& access) {
      const Step& earlier = steps_[entry.step];
      const bool both_scalar =
          earlier.core == step.core && earlier.pipe == Pipe::kScalar && step.pipe == Pipe::kScalar;
      const bool harmless =
          entry.access->kind == access.kind &&
          (access.kind == AccessKind::kRead || access.kind == AccessKind::kAtomic);
      const auto [m, k, n] = step.footprint.matrix;
      const bool interlocked = step.pipe == Pipe::kMatrix && earlier.pipe == Pipe::kMatrix &&
                               access.kind == AccessKind::kUpdate &&
                               (m + 15) / 16 * ((n + 15) / 16) >= 10;
      const bool take_turns =
          access.space == Space::kL0C && std::ranges::all_of(step.units, [&](uint64_t unit) {
            return !earlier.units.contains(unit) || order.TakeTurns(entry.step, index, unit);
          });
      return entry.step != index && !both_scalar && !harmless && !interlocked && !take_turns &&
             !IsExcusedAsPoll(earlier, *entry.access, step, access) &&
             !order.CompletesBefore(entry.step, index);
    };
    std::set<Pipe> assumed;
    for (const auto& [entry, access] : shared) {
      const Step& earlier = steps_[entry->step];
      const bool covered = earlier.pipe == Pipe::kScalar || step.pipe == Pipe::kScalar ||
                           (earlier.pipe == Pipe::kVector && step.pipe == Pipe::kVector);
      if (assumes_sync_ && access->space == Space::kUb && covered && conflicts(*entry, *access) &&
          (UsesTensors(step.site) || UsesTensors(earlier.site))) {
        assumed.insert(earlier.pipe);
      }
    }
    for (const Pipe pipe : assumed) order.Drain(pipe, index);
    for (const auto& [entry, access] : shared) {
      if (!conflicts(*entry, *access)) continue;
      const bool is_load = steps_[entry->step].pipe == Pipe::kScalar && !entry->access->writes();
      faults_.insert(Pair(is_load && order.IsIssuedBefore(entry->step, index) ? "race (w)" : "race",
                          steps_[entry->step].site, step.site));
    }
    if (!sound.empty() && sound[0]) CheckCacheLines(index, order);
    if (!sound.empty()) FollowData(step, sound);
  }

  // Adds the access to the list of each of its bytes, and collects what those lists held.
  void Remember(size_t index, const Access& access,
                std::set<std::pair<const Entry*, const Access*>>& shared) {
    ByteMemory& memory = MemoryOf(steps_[index], access);
    std::unordered_map<uint32_t, uint32_t> extended;
    ForEachByte(steps_[index].footprint, access, [&](uint64_t address, Content) {
      uint32_t& list = memory[address].history;
      const auto [known, is_new] = extended.try_emplace(list, entries_.size());
      if (is_new) {
        for (uint32_t at = list; at != 0 && shared.emplace(&entries_[at], &access).second;)
          at = entries_[at].earlier;
        entries_.push_back({index, &access, list});
      }
      list = known->second;
    });
  }

  void CheckCacheLines(size_t index, const NaiveOrder& order) {
    const Access& access = steps_[index].footprint.accesses[0];
    if (!access.cached || !access.writes()) return;
    for (uint64_t line = access.hull.begin / 64; line * 64 < access.hull.end; ++line) {
      for (const size_t earlier : cached_stores_[line]) {
        if (steps_[earlier].core != steps_[index].core && !order.CompletesBefore(earlier, index)) {
          faults_.insert(Pair("false-sharing", steps_[earlier].site, steps_[index].site));
        }
      }
      cached_stores_[line].push_back(index);
    }
  }

  void FollowData(const Step& step, const std::vector<bool>& sound) {
    const Footprint& footprint = step.footprint;
    const auto for_data = [&](const Access& access, auto&& visit) {
      footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
        for (uint64_t i = 0; i < bytes; ++i) visit(MemoryOf(step, access)[address + i].state);
      });
    };
    std::vector<States> inputs(sound.size());
    const Instruction instruction{step.site->instruction, step.site->types, step.operands.data(),
                                  step.list};
    const bool is_constant = HasConstantResult(instruction);
    const Access& target = footprint.accesses[0];
    const bool stores = target.writes() && target.space == Space::kGm;
    has_output_ |= stores;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Access& access = footprint.accesses[i];
      if (!access.reads()) continue;
      States& states = inputs[i];
      for_data(access, [&](State state) {
        states.push_back(sound[i] && !is_constant ? state : State::kDefined);
      });
      const auto count = [&](State state) -> size_t { return std::ranges::count(states, state); };
      if (access.use == Use::kDecides && count(State::kDefined) != states.size()) {
        faults_.insert(kUndefinedInKernel);
        std::ranges::fill(states, State::kDefined);
      }
      if (!states.empty() && count(State::kUnwritten) == states.size()) {
        std::ranges::fill(states, State::kBlank);
        has_read_blank_ = true;
      }
      if ((stores || !target.writes()) && count(State::kDefined) == 0 &&
          count(State::kBlank) != 0) {
        TellBlank(states);
      }
      std::ranges::replace(states, State::kUnwritten, State::kUndefined);
    }
    if (!target.writes()) return;
    for (const Content wanted : {Content::kFiller, Content::kPadding}) {
      ForEachByte(footprint, target, [&](uint64_t address, Content content) {
        if (content != wanted || (content == Content::kFiller && target.reads())) return;
        MemoryOf(step, target)[address].state =
            content == Content::kFiller ? State::kUndefined : State::kDefined;
      });
    }
    const States results = NaiveFlow(instruction, footprint, inputs);
    size_t next = 0;
    for_data(target, [&](State& state) { state = results[next++]; });
    for (const Piece& piece : footprint.PiecesOf(target)) {
      if (!piece.is_echo) continue;
      piece.box.ForEachRun([&](uint64_t address, uint64_t bytes) {
        for (uint64_t i = 0; i < bytes; ++i) {
          State& state = MemoryOf(step, target)[address + i].state;
          state = std::max(state, State::kUndefined);
        }
      });
    }
  }

  const Trace& trace_;
  Faults faults_;
  std::vector<Range> blocks_;
  ByteMemory gm_;
  uint64_t bytes_ = 0;

  LaunchShape shape_;
  bool assumes_sync_ = false;
  bool has_output_ = false;
  bool has_read_blank_ = false;
  std::vector<Step> steps_;
  std::map<std::pair<uint32_t, Space>, ByteMemory> on_chip_;
  std::deque<Entry> entries_;
  std::map<uint64_t, std::vector<size_t>> cached_stores_;  // By cache line.
};

}  // namespace

std::optional<Faults> NaiveFaults(const Trace& trace) {
  std::optional<Faults> faults = Model(trace).Run();
  if (!faults) return faults;
  const Faults all = *faults;
  std::erase_if(*faults, [&](const Fault& fault) {
    const auto& [kind, a, b] = fault;
    return ((kind == "race (w)" || kind == "false-sharing") && all.contains({"race", a, b})) ||
           (kind == "uninitialized-read (w)" && all.contains({"uninitialized-read", a, b}));
  });
  return faults;
}

Faults FaultsOf(const Report& report) {
  Faults faults;
  for (const Finding& finding : report.findings) {
    const std::string kind(finding.kind->name);
    const bool is_pair = kind == "race" || kind == "false-sharing" || kind == "double-set";
    const std::set<std::string> singles{"out-of-bounds", "misaligned", "uninitialized-read",
                                        "unpaired-set"};
    if (kind == "deadlock") faults.emplace(kind, 0, 0);
    const Site* first = finding.locations[0].site;
    const bool is_cross_core_flag =
        first->instruction != nullptr && first->instruction->op == Op::ffts_cross_core_sync;
    if ((!is_pair && !singles.contains(kind)) || is_cross_core_flag) continue;
    if (kind == "uninitialized-read" && first->instruction != nullptr) {
      faults.insert(kUndefinedInKernel);
      continue;
    }
    // A pair of one place in one role is cited once.
    const bool has_second = is_pair && finding.locations.size() > 1 &&
                            finding.locations[1].site->instruction != nullptr &&
                            finding.locations[1].site->instruction->op != Op::npusan_buffer;
    faults.insert(Pair(finding.kind->severity == Severity::kError ? kind : kind + " (w)", first,
                       has_second ? finding.locations[1].site : first));
  }
  return faults;
}

Faults Comparable(Faults faults) {
  const auto has = [&](const std::string& prefix) {
    return std::ranges::any_of(
        faults, [&](const Fault& fault) { return std::get<0>(fault).starts_with(prefix); });
  };
  const bool is_stuck = has("deadlock");
  const bool is_unsettled = is_stuck || has("race") || has("out-of-bounds");
  std::erase_if(faults, [&](const Fault& fault) {
    const std::string& kind = std::get<0>(fault);
    return (is_unsettled && kind.starts_with("uninitialized")) ||
           (is_stuck && kind.ends_with("-set"));
  });
  return faults;
}

}  // namespace npusan::testing
