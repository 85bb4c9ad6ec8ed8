// The simulator notes where it makes a NaN or an infinity, and where in GM it stores one. This
// reports those that are still there when the host gets the bytes.
#include <deque>
#include <map>

#include "analyzer/checkers/checkers.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/isa/control_forms.h"
#include "common/isa/non_finite.h"

namespace npusan {
namespace {

constexpr Kind kNonFinite{"nancheck", "non-finite", Severity::kError};

// The instruction that made a non-finite value from finite operands.
struct Maker {
  const Site* site;
  Actor actor;
  forms::NonFinite note;
};

// Such values in GM, and the site that stored them.
struct Stored {
  NonFiniteRun run;
  const Maker* maker;
  const Site* store;

  // How many of its elements lie below `address`.
  uint64_t CountBelow(uint64_t address) const {
    if (address <= run.address) return 0;
    return std::min<uint64_t>(run.count, (address - run.address - 1) / run.stride + 1);
  }
  Stored Part(uint64_t first, uint64_t end) const {
    return {{run.AddressOf(first), static_cast<uint32_t>(end - first), run.stride, run.step,
             run.OriginOf(first)},
            maker,
            store};
  }
};

// The non-finite values in one block of memory.
class StoredValues {
 public:
  void Add(const Stored& stored) {
    Erase({stored.run.address, stored.run.AddressOf(stored.run.count - 1) + 1});
    runs_[stored.run.address] = stored;
  }

  void Erase(Range range) {
    for (auto next = First(range); next != runs_.end() && next->first < range.end;) {
      const Stored old = next->second;
      next = runs_.erase(next);
      const uint64_t below = old.CountBelow(range.begin), gone = old.CountBelow(range.end);
      if (below != 0) runs_[old.run.address] = old.Part(0, below);
      if (gone == old.run.count) continue;
      runs_[old.run.AddressOf(gone)] = old.Part(gone, old.run.count);
      return;
    }
  }

  void Find(Range range, std::vector<Stored>& found) {
    for (auto next = First(range); next != runs_.end() && next->first < range.end; ++next) {
      const Stored& stored = next->second;
      const uint64_t first = stored.CountBelow(range.begin), end = stored.CountBelow(range.end);
      if (first < end) found.push_back(stored.Part(first, end));
    }
  }

 private:
  std::map<uint64_t, Stored>::iterator First(Range range) {
    const auto after = runs_.upper_bound(range.begin);
    return after == runs_.begin() ? after : std::prev(after);
  }

  std::map<uint64_t, Stored> runs_;  // By first address. They do not interleave.
};

std::string Sentence(const Maker& maker, Origin origin) {
  const char* value = origin.is_nan != 0 ? "a NaN" : "an infinity";
  Site site = *maker.site;
  site.instruction = FindInstruction(maker.note.instruction);
  if (maker.note.instruction == 0 || site.instruction == nullptr) {
    return Cat("scalar code on this line or shortly before makes ", value,
               " from finite operands, and that reaches an output");
  }
  const uint64_t position = origin.position, length = maker.note.row_length;
  const std::string place = length == 0 ? Cat("element ", position, " of its result")
                            : site.instruction->effect == Effect::kMatrix
                                ? Cat("row ", position / length, ", column ", position % length)
                                : Cat("lane ", position % length, " of repeat ", position / length);
  return Cat(Operation(site), " makes ", value, " from finite operands in ", place,
             ", and that reaches an output");
}

class Nancheck : public Checker {
 public:
  explicit Nancheck(Findings& findings) : findings_(findings) {}

  bool StartTrace(const TraceInfo& trace) override { return trace.Has(Op::npusan_nan_check); }
  std::unique_ptr<Shard> StartCore(const Actor&) override {
    return std::make_unique<CoreShard>(*this);
  }

  void OnTransfer(const Event& event) override {
    const Footprint& footprint = *event.footprint;
    std::vector<Stored> carried;  // At the source's addresses.
    const Buffer* from = nullptr;
    std::optional<size_t> target;
    for (size_t i = 0; i < footprint.accesses.size(); ++i) {
      const Buffer* block = event.placements[i].block;
      if (footprint.accesses[i].writes()) target = i;
      if (!footprint.accesses[i].reads() || !Holds(block)) continue;
      from = block;
      footprint.ForEachDataRun(footprint.accesses[i], [&](uint64_t address, uint64_t bytes) {
        values_[block->index].Find({address, address + bytes}, carried);
      });
    }
    Overwrite(event);
    const Buffer* to = target ? event.placements[*target].block : nullptr;
    if (to == nullptr || to->kind == Buffer::Kind::kHost) {
      for (const Stored& stored : carried) Report(stored, *from, event.site);
    } else if (!carried.empty()) {
      Carry(footprint, *target, *to, carried);
    }
  }

  void OnFree(const Buffer& block) override { values_.erase(block.index); }
  void OnUnseenWrite(const Buffer& block, Range range) override { Erase(&block, range); }
  void OnRecycle(const Buffer& block, Range range) override { Erase(&block, range); }

 private:
  class CoreShard : public Shard {
   public:
    explicit CoreShard(Nancheck& checker) : checker_(checker) { wants_controls = true; }

    void OnAccess(const Event& event) override {
      checker_.Overwrite(event);
      if (event.footprint->accesses.empty() || !event.footprint->accesses[0].writes()) return;
      const Placement& placement = event.placements[0];
      const Range hull = event.footprint->accesses[0].hull;
      if (placement.block == nullptr) return;
      if (writes_.size() == kMostWrites) writes_.pop_front();
      writes_.push_back({{hull.begin - placement.shift, hull.end - placement.shift},
                         placement.shift,
                         placement.block,
                         event.site});
    }

    void OnControl(const Event& event) override {
      const uint32_t process = event.actor.launch->caller->process;
      if (event.instruction.op() == Op::npusan_non_finite) {
        const auto note = event.instruction.As<forms::NonFinite>();
        Actor actor = event.actor;
        const InstructionInfo* info = FindInstruction(note.instruction);
        actor.pipe = info == nullptr ? Pipe::kScalar : info->pipe;
        checker_.makers_[{process, note.id}] = {event.site, actor, note};
      } else if (event.instruction.op() == Op::npusan_non_finite_store) {
        constexpr size_t kWords = sizeof(NonFiniteRun) / 8;
        for (auto list = event.instruction.list; list.size() >= kWords;
             list = list.subspan(kWords)) {
          Store(process, std::bit_cast<NonFiniteRun>(std::array{list[0], list[1], list[2]}));
        }
      }
    }

   private:
    struct Write {
      Range hull;  // As the program has it.
      uint64_t shift;
      const Buffer* block;
      const Site* site;
    };

    void Store(uint32_t process, NonFiniteRun run) {
      const auto maker = checker_.makers_.find({process, uint64_t{run.origin.id}});
      const auto write = std::find_if(writes_.rbegin(), writes_.rend(), [&](const Write& write) {
        return write.hull.Contains(run.address);
      });
      if (maker == checker_.makers_.end() || write == writes_.rend() || run.count == 0 ||
          run.stride == 0) {
        return;
      }
      run.address += write->shift;
      const Stored stored{run, &maker->second, write->site};
      if (write->block->kind == Buffer::Kind::kHost) {
        checker_.Report(stored, *write->block, nullptr);
      } else {
        checker_.values_[write->block->index].Add(stored);
      }
    }

    Nancheck& checker_;
    // A note follows its write, or several that a flag has just released.
    static constexpr size_t kMostWrites = 1024;
    std::deque<Write> writes_;
  };

  bool Holds(const Buffer* block) const {
    return block != nullptr && values_.contains(block->index);
  }

  void Erase(const Buffer* block, Range range) {
    if (Holds(block)) values_[block->index].Erase(range);
  }

  // An atomic write leaves a non-finite value there, whichever core's comes first.
  void Overwrite(const Event& event) {
    for (size_t i = 0; i < event.footprint->accesses.size(); ++i) {
      const Access& access = event.footprint->accesses[i];
      const Buffer* block = event.placements[i].block;
      if (access.kind != AccessKind::kWrite || !Holds(block)) continue;
      // Nothing limits the rows of an access that is out of bounds.
      if (event.placements[i].fault != Placement::Fault::kNone) {
        Erase(block, access.hull);
        continue;
      }
      event.footprint->ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
        Erase(block, {address, address + bytes});
      });
    }
  }

  // Moves the values of a copy on the device to its target.
  void Carry(const Footprint& footprint, size_t target, const Buffer& to,
             const std::vector<Stored>& carried) {
    const auto rows = [&](const Access& access) {
      std::vector<Range> all;
      footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
        all.push_back({address, address + bytes});
      });
      return all;
    };
    const std::vector<Range> sources = rows(footprint.accesses[target == 0 ? 1 : 0]);
    const std::vector<Range> targets = rows(footprint.accesses[target]);
    StoredValues pending;
    for (const Stored& stored : carried) pending.Add(stored);
    uint64_t read = 0, written = 0;  // Of the present rows.
    for (size_t from = 0, into = 0; from < sources.size() && into < targets.size();) {
      const uint64_t start = sources[from].begin + read;
      const uint64_t bytes = std::min(sources[from].size() - read, targets[into].size() - written);
      std::vector<Stored> found;
      pending.Find({start, start + bytes}, found);
      for (Stored& stored : found) {
        stored.run.address += targets[into].begin + written - start;
        values_[to.index].Add(stored);
      }
      read += bytes, written += bytes;
      if (read == sources[from].size()) ++from, read = 0;
      if (written == targets[into].size()) ++into, written = 0;
    }
  }

  void Report(const Stored& stored, const Buffer& block, const Site* copy) {
    const Maker& maker = *stored.maker;
    Finding& finding = findings_.Report(kNonFinite, maker.actor, maker.site);
    if (!finding.is_new()) return;
    finding.message = Sentence(maker, stored.run.origin);
    finding.fix =
        "keep its operands in range (subtract the maximum, add an epsilon, or compute in float), "
        "or mask the lanes that hold no data";
    const uint64_t word = stored.run.address / 4 * 4;  // Copies do not tell its width.
    finding.extent = ExtentOf(Space::kGm, &block, {word, word + 4});
    finding.Cite("made", maker.site);
    finding.Cite("stored", stored.store);
    finding.Cite("copied to the host", copy);
    CiteLaunch(maker.actor, finding);
  }

  Findings& findings_;
  std::map<std::pair<uint32_t, uint64_t>, Maker> makers_;  // By process and id.
  std::map<uint32_t, StoredValues> values_;                // By the index of their block.
};

}  // namespace

std::unique_ptr<Checker> MakeNancheck(Findings& findings, const Settings&) {
  return std::make_unique<Nancheck>(findings);
}

}  // namespace npusan
