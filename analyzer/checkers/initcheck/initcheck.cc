// initcheck: follows undefined bytes through copies and arithmetic, and reports where they matter.
#include "analyzer/checkers/checkers.h"
#include "analyzer/checkers/initcheck/block_shadows.h"
#include "analyzer/checkers/initcheck/simt_copies.h"
#include "analyzer/checkers/initcheck/undefined_flow.h"
#include "analyzer/checkers/simt_findings.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"
#include "common/isa/constant_result.h"

namespace npusan {
namespace {

constexpr Kind kUninitialized{"initcheck", "uninitialized-read", Severity::kError};
constexpr Kind kPartlyUninitialized{"initcheck", "uninitialized-read", Severity::kWarning,
                                    &kUninitialized};

using OnChip = std::array<std::unique_ptr<Shadow>, kSpaceCount>;

bool PicksExtreme(Op op) {
  return op == Op::vcmax || op == Op::vcmin || op == Op::vcgmax || op == Op::vcgmin;
}

// The address of byte `position` of an access's packed data.
uint64_t AddressAt(const Footprint& footprint, const Access& access, uint64_t position) {
  uint64_t found = access.address, start = 0;
  footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
    if (start <= position) found = address + (position - start);
    start += bytes;
  });
  return found;
}

class Initcheck : public Checker, public BlockShadows {
 public:
  explicit Initcheck(Findings& findings) : findings_(findings) {}

  std::unique_ptr<Shard> StartCore(const Actor&) override {
    return std::make_unique<CoreShard>(*this);
  }

  void OnTransfer(const Event& event) override {
    OnChip none;
    Follow(event, none);
  }

  // The program's own stores to host memory are not recorded, so that memory has no shadow.
  void OnAllocate(const Buffer& block) override {
    blocks_.resize(std::max<size_t>(blocks_.size(), block.index + 1));
    blocks_[block.index] =
        block.kind == Buffer::Kind::kDevice ? std::make_unique<Shadow>() : nullptr;
  }
  void OnFree(const Buffer& block) override { blocks_[block.index].reset(); }
  void OnUnseenWrite(const Buffer& block, Range range) override {
    if (Shadow* shadow = ShadowOf(block)) shadow->Assign(range, kDefined);
  }
  void OnRecycle(const Buffer& block, Range range) override {
    if (Shadow* shadow = ShadowOf(block)) shadow->Assign(range, kUnwritten);
  }
  Shadow* ShadowOf(const Buffer& block) override { return blocks_[block.index].get(); }
  Origins& origins() override { return origins_; }

 private:
  class CoreShard : public Shard {
   public:
    explicit CoreShard(Initcheck& checker) : checker_(checker) {}
    void OnAccess(const Event& event) override {
      checker_.Follow(event, on_chip_);
      if (!checker_.loaded_.empty() || !copies_.empty()) FollowCopy(event);
    }

   private:
    void FollowCopy(const Event& event) {
      copies_.Follow(event, std::exchange(checker_.loaded_, {}), [&](Range range, Tag tag) {
        const Placement& placement = event.placements[0];
        Shadow* shadow = checker_.ShadowOf(event.footprint->accesses[0], placement, on_chip_);
        if (shadow && placement.fault == Placement::Fault::kNone) shadow->Assign(range, tag);
      });
    }

    Initcheck& checker_;
    OnChip on_chip_;
    SimtCopies copies_;
  };

  Shadow* ShadowOf(const Access& access, const Placement& placement, OnChip& on_chip) {
    if (access.space == Space::kGm || access.space == Space::kNone) {
      return placement.block == nullptr ? nullptr : Initcheck::ShadowOf(*placement.block);
    }
    std::unique_ptr<Shadow>& shadow = on_chip[Index(access.space)];
    return shadow != nullptr ? shadow.get() : AddShadow(shadow);
  }
  [[gnu::noinline]] static Shadow* AddShadow(std::unique_ptr<Shadow>& shadow) {
    return (shadow = std::make_unique<Shadow>()).get();
  }

  // Null if all that the access reads is defined. What a faulty access reads counts as defined.
  Shadow* DoubtfulShadow(const Event& event, size_t index, OnChip& on_chip) {
    const Access& access = event.footprint->accesses[index];
    const Placement& placement = event.placements[index];
    if (!access.reads() || placement.fault != Placement::Fault::kNone) return nullptr;
    Shadow* shadow = ShadowOf(access, placement, on_chip);
    if (shadow == nullptr || shadow->IsSurelyDefined(access.hull)) return nullptr;
    for (const Piece& piece : event.footprint->PiecesOf(access)) {
      if (piece.content == Content::kData && !shadow->IsDefined(piece.extent)) return shadow;
    }
    return nullptr;
  }

  void Follow(const Event& event, OnChip& on_chip) {
    if (!TryFollowDefined(event, on_chip)) FollowInFull(event, on_chip);
  }

  // The common case: all that it reads is defined, and it writes one plain piece.
  bool TryFollowDefined(const Event& event, OnChip& on_chip) {
    const Footprint& footprint = *event.footprint;
    for (size_t i = event.placements.size(); i-- > 0;) {
      const Access& access = footprint.accesses[i];
      Shadow* shadow = ShadowOf(access, event.placements[i], on_chip);
      if (shadow == nullptr) continue;
      if (access.reads() && !shadow->IsSurelyDefined(access.hull)) return false;
      if (!access.writes()) continue;
      if (i != 0 || access.piece_count != 1 ||
          event.placements[0].fault != Placement::Fault::kNone ||
          footprint.pieces[0].content != Content::kData || footprint.pieces[0].is_echo) {
        return false;
      }
      shadow->Define(footprint.pieces[0].extent);
    }
    return true;
  }

  [[gnu::noinline]] void FollowInFull(const Event& event, OnChip& on_chip) {
    const Footprint& footprint = *event.footprint;
    std::vector<Undefined> inputs;
    for (size_t i = 0; i < footprint.accesses.size(); ++i) {
      if (Shadow* shadow = DoubtfulShadow(event, i, on_chip)) {
        inputs.resize(footprint.accesses.size());
        inputs[i] = Read(event, i, *shadow);
      }
    }
    for (size_t i = 0; i < footprint.accesses.size() && footprint.accesses[i].writes(); ++i) {
      if (Shadow* shadow = ShadowOf(footprint.accesses[i], event.placements[i], on_chip)) {
        Write(event, i, *shadow);
        if (i == 0 && !inputs.empty()) Taint(event, inputs, *shadow);
      }
    }
  }

  // Reports the undefined bytes that matter here, and returns those that flow on.
  Undefined Read(const Event& event, size_t index, Shadow& shadow) {
    const Footprint& footprint = *event.footprint;
    const Access& access = footprint.accesses[index];
    Undefined parts;
    if (HasConstantResult(event.instruction)) return parts;
    uint64_t position = 0;
    footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
      shadow.AppendUndefined({address, address + bytes}, position, parts);
      position += bytes;
    });
    if (event.effect == Effect::kReduce && PicksExtreme(event.instruction.op())) {
      std::erase_if(parts, [&](const Tagged& part) {
        return part.tag != kUnwritten && origins_[part.tag].is_echo &&
               origins_[part.tag].mixed == nullptr;
      });
    }
    if (parts.empty()) return parts;
    const bool never_written =
        parts[0].tag == kUnwritten && parts[0].range.size() == access.data_bytes;
    for (Tagged& part : parts) {
      if (part.tag == kUnwritten) part.tag = OriginAt(event, index, part.range, false);
    }
    if (event.actor.lanes != 0) {
      Event of_some = event;
      of_some.actor.lanes = LanesUsingUndefined(event, parts);
      if (of_some.actor.lanes != 0) Report(of_some, index, parts, false);
      loaded_ = std::move(parts);
      return {};
    }
    const Buffer* target = event.placements[0].block;
    const bool reaches_host =
        event.actor.launch == nullptr && (target == nullptr || target->kind == Buffer::Kind::kHost);
    if (!never_written && !reaches_host && access.use != Use::kDecides) return parts;
    Report(event, index, parts, reaches_host);
    return {};
  }

  void Write(const Event& event, size_t index, Shadow& shadow) {
    const Access& access = event.footprint->accesses[index];
    if (event.placements[index].fault != Placement::Fault::kNone) {
      return shadow.Assign(access.hull, kDefined);
    }
    const auto pieces = event.footprint->PiecesOf(access);
    for (const Piece& piece : pieces) {
      const bool is_filler = piece.content == Content::kFiller || piece.is_echo;
      if (!is_filler || access.kind != AccessKind::kWrite) continue;
      const Tag tag =
          OriginAt(event, index, {piece.extent.base, piece.extent.base + piece.extent.run}, true);
      origins_[tag].is_echo = piece.is_echo;
      piece.extent.ForEachRun([&](uint64_t address, uint64_t bytes) {
        shadow.Assign({address, address + bytes}, tag);
      });
    }
    for (const Piece& piece : pieces) {
      if (piece.content != Content::kFiller && !piece.is_echo) shadow.Define(piece.extent);
    }
  }

  void Taint(const Event& event, std::span<const Undefined> inputs, Shadow& shadow) {
    if (event.placements[0].fault != Placement::Fault::kNone) return;
    const Footprint& footprint = *event.footprint;
    const auto mix = [&](Tag tag) { return origins_.Mixed(tag, event.site); };
    const bool is_bitwise = event.effect == Effect::kLanes && IsBitwise(event.instruction.op());
    const Effect flow = is_bitwise ? Effect::kCopy : event.effect;
    for (const Undefined& layer : FlowUndefined(flow, footprint, inputs, mix)) {
      size_t next = 0;
      uint64_t position = 0;
      footprint.ForEachDataRun(footprint.accesses[0], [&](uint64_t address, uint64_t bytes) {
        const uint64_t end = position + bytes;
        for (; next < layer.size() && layer[next].range.begin < end; ++next) {
          const Range part = layer[next].range;
          shadow.Assign({address + std::max(part.begin, position) - position,
                         address + std::min(part.end, end) - position},
                        layer[next].tag);
          if (part.end > end) break;
        }
        position = end;
      });
    }
  }

  // `range` holds addresses for filler, and otherwise positions in the access's packed data.
  Tag OriginAt(const Event& event, size_t index, Range range, bool is_filler) {
    const Placement& placement = event.placements[index];
    const uint64_t buffer = placement.buffer == nullptr ? 0 : placement.buffer->range.begin;
    const Origin::Key key{event.site, index * 2 + (is_filler ? 1 : 0), buffer};
    return origins_.TagOf(key, [&] {
      const Access& access = event.footprint->accesses[index];
      const uint64_t address =
          is_filler ? range.begin : AddressAt(*event.footprint, access, range.begin);
      return Origin{key,
                    {event.site, access.space, access.hull},
                    ExtentOf(access.space, placement, {address, address + range.size()}),
                    placement.buffer == nullptr ? nullptr : placement.buffer->allocated,
                    is_filler};
    });
  }

  void Report(const Event& event, size_t index, const Undefined& parts, bool reaches_host) {
    const Access& access = event.footprint->accesses[index];
    const uint64_t bytes = TotalBytes(parts);
    const Origin* origin = &origins_[parts[0].tag];
    for (const Tagged& part : parts) {
      if (origin->mixed == nullptr && origins_[part.tag].mixed != nullptr)
        origin = &origins_[part.tag];
    }
    const bool is_error = !reaches_host || bytes == access.data_bytes || origin->mixed != nullptr;
    Finding& finding =
        findings_.Report(is_error ? kUninitialized : kPartlyUninitialized, event.actor, event.site);
    finding.DependOn(origin->reading);
    const bool is_direct = origin->reading.site == event.site;
    if (finding.is_new()) {
      const uint64_t address = AddressAt(*event.footprint, access, parts[0].range.begin);
      finding.extent = ExtentOf(access.space, event.placements[index], {address, address + bytes});
      finding.message =
          Cat(Operation(*event.site), " ", reaches_host ? "copies" : Verb(access.kind), " ",
              Count(bytes, "byte"), " of ", NameOf(access.space),
              reaches_host ? " to the host" : "", " that ", Story(*origin, is_direct));
      finding.Cite(reaches_host ? "copied" : "read", event.site);
    }
    finding.Cite("mixed in", origin->mixed);
    if (!is_direct)
      finding.Cite(origin->is_filler ? "left as filler" : "first read", origin->reading.site);
    finding.Cite("allocated", origin->allocated);
  }

  static std::string Story(const Origin& origin, bool is_direct) {
    if (is_direct) return "nothing has written";
    return Cat(
        origin.mixed != nullptr ? Cat(Operation(*origin.mixed), " computed from ") : "came from ",
        origin.is_filler ? "the filler" : "unwritten bytes", " at offset ", origin.extent.offset,
        " of ", origin.extent.buffer);
  }

  Findings& findings_;
  Undefined loaded_;                             // What the present SIMT access found undefined.
  std::vector<std::unique_ptr<Shadow>> blocks_;  // By Buffer::index.
  Origins origins_;
};

}  // namespace

BlockShadows& FindShadows(std::span<Checker* const> checkers) {
  const auto as_shadows = [](Checker* checker) { return dynamic_cast<Initcheck*>(checker); };
  return *as_shadows(*std::ranges::find_if(checkers, as_shadows));
}

std::unique_ptr<Checker> MakeInitcheck(Findings& findings) {
  return std::make_unique<Initcheck>(findings);
}

}  // namespace npusan
