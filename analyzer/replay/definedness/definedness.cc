#include "analyzer/replay/definedness/definedness.h"

#include <map>

#include "analyzer/replay/definedness/simt_copies.h"
#include "analyzer/wording.h"
#include "common/isa/constant_result.h"

namespace npusan {
namespace {

bool PicksExtreme(Op op) {
  return op == Op::vcmax || op == Op::vcmin || op == Op::vcgmax || op == Op::vcgmin;
}

bool WritesGm(const Event& event) {
  const Access& target = event.footprint->accesses[0];
  return target.space == Space::kGm && target.writes();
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

}  // namespace

// Follows the instructions of one core, or one copy of the host.
class Definedness::Flow final : public Shard {
 public:
  Flow(Definedness& all, std::shared_ptr<bool> has_output)
      : all_(all), origins_(all.origins_), has_output_(std::move(has_output)) {}

  void OnAccess(const Event& event) override {
    if (WritesGm(event)) *has_output_ = true;
    Follow(event);
  }

  void Follow(const Event& event) {
    if (!TryFollowDefined(event)) FollowInFull(event);
    if (!loaded_.empty() || !copies_.empty()) FollowCopy(event);
  }

  void OnEnd(const Registers&) override {
    if (*has_output_) return;
    for (const auto& [tag, actor] : untold_) {
      const Event end{.site = origins_[tag].reading.site, .actor = actor};
      all_.context_.Tell(&Checker::OnUndefinedUse, UndefinedUse{end, 0, {}, false, origins_[tag]});
    }
  }

 private:
  enum class Role : uint8_t { kPart, kFiller, kBlank };

  void FollowCopy(const Event& event) {
    copies_.Follow(event, std::exchange(loaded_, {}), [&](Range range, Tag tag) {
      const Placement& placement = event.placements[0];
      Shadow* shadow = ShadowOf(event.footprint->accesses[0], placement);
      if (shadow && placement.fault == Placement::Fault::kNone) shadow->Assign(range, tag);
    });
  }

  Shadow* ShadowOf(const Access& access, const Placement& placement) {
    if (access.space == Space::kGm || access.space == Space::kNone) {
      return placement.block == nullptr ? nullptr : all_.ShadowOf(*placement.block);
    }
    std::unique_ptr<Shadow>& shadow = on_chip_[Index(access.space)];
    return shadow != nullptr ? shadow.get() : AddShadow(shadow);
  }
  [[gnu::noinline]] static Shadow* AddShadow(std::unique_ptr<Shadow>& shadow) {
    return (shadow = std::make_unique<Shadow>()).get();
  }

  // Null if all that the access reads is defined. What a faulty access reads counts as defined.
  Shadow* DoubtfulShadow(const Event& event, size_t index) {
    const Access& access = event.footprint->accesses[index];
    const Placement& placement = event.placements[index];
    if (placement.fault == Placement::Fault::kReadsTail) return ShadowOf(access, placement);
    if (!access.reads() || placement.fault != Placement::Fault::kNone) return nullptr;
    Shadow* shadow = ShadowOf(access, placement);
    if (shadow == nullptr || shadow->IsSurelyDefined(access.hull)) return nullptr;
    for (const Piece& piece : event.footprint->PiecesOf(access)) {
      if (piece.content == Content::kData && !shadow->IsDefined(piece.extent)) return shadow;
    }
    return nullptr;
  }

  // The common case: all that it reads is defined, and it writes one plain piece.
  bool TryFollowDefined(const Event& event) {
    const Footprint& footprint = *event.footprint;
    for (size_t i = event.placements.size(); i-- > 0;) {
      const Access& access = footprint.accesses[i];
      Shadow* shadow = ShadowOf(access, event.placements[i]);
      if (shadow == nullptr) continue;
      if (access.reads() && (event.placements[i].fault == Placement::Fault::kReadsTail ||
                             !shadow->IsSurelyDefined(access.hull))) {
        return false;
      }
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

  [[gnu::noinline]] void FollowInFull(const Event& event) {
    const Footprint& footprint = *event.footprint;
    std::vector<Undefined> inputs;
    for (size_t i = 0; i < footprint.accesses.size(); ++i) {
      if (Shadow* shadow = DoubtfulShadow(event, i)) {
        inputs.resize(footprint.accesses.size());
        inputs[i] = Read(event, i, *shadow);
      }
    }
    for (size_t i = 0; i < footprint.accesses.size() && footprint.accesses[i].writes(); ++i) {
      if (Shadow* shadow = ShadowOf(footprint.accesses[i], event.placements[i])) {
        Write(event, i, *shadow);
        if (i == 0 && !inputs.empty()) Taint(event, inputs, *shadow);
      }
    }
  }

  // Tells of the undefined bytes that matter here, and returns those that flow on.
  Undefined Read(const Event& event, size_t index, Shadow& shadow) {
    const Footprint& footprint = *event.footprint;
    const Access& access = footprint.accesses[index];
    Undefined parts;
    if (HasConstantResult(event.instruction)) return parts;
    // What lies past the end is undefined here, whatever a neighbour has put there.
    const Placement& placement = event.placements[index];
    const uint64_t end =
        placement.fault == Placement::Fault::kReadsTail ? placement.bounds.end : UINT64_MAX;
    uint64_t position = 0;
    footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
      const uint64_t inside = std::min(bytes, end - std::min(end, address));
      if (inside != 0) shadow.AppendUndefined({address, address + inside}, position, parts);
      if (inside != bytes) parts.push_back({{position + inside, position + bytes}, kUnwritten});
      position += bytes;
    });
    if (event.effect == Effect::kReduce && PicksExtreme(event.instruction.op())) {
      std::erase_if(parts, [&](const Tagged& part) {
        return part.tag != kUnwritten && origins_[part.tag].is_echo &&
               origins_[part.tag].mixed == nullptr;
      });
    }
    if (parts.empty()) return parts;
    const Buffer* target = event.placements[0].block;
    const bool reaches_host =
        event.actor.launch == nullptr && (target == nullptr || target->kind == Buffer::Kind::kHost);
    const bool is_used = reaches_host || access.use == Use::kDecides;
    const bool is_whole = TotalBytes(parts) == access.data_bytes;
    const bool is_blank = is_whole && !is_used && event.actor.lanes == 0 && parts.size() <= 2 &&
                          parts[0].tag == kUnwritten && parts.back().tag == kUnwritten;
    if (is_blank) parts = {{{0, access.data_bytes}, BlankAt(event, index)}};
    for (Tagged& part : parts) {
      if (part.tag == kUnwritten) part.tag = OriginAt(event, index, part.range, Role::kPart);
    }
    if (event.actor.lanes != 0) {
      Event of_some = event;
      of_some.actor.lanes = LanesUsingUndefined(event, parts);
      if (of_some.actor.lanes != 0) Tell(of_some, index, parts, false);
      loaded_ = std::move(parts);
      return {};
    }
    // Nothing follows bytes into a register.
    if (is_used || (is_whole && (WritesGm(event) || !footprint.accesses[0].writes()))) {
      TellBlanks(event, index, parts, reaches_host);
    }
    if (!is_used) return parts;
    if (!parts.empty()) Tell(event, index, parts, reaches_host);
    return {};
  }

  Tag BlankAt(const Event& event, size_t index) {
    const Access& access = event.footprint->accesses[index];
    const Tag tag = OriginAt(event, index, {0, access.data_bytes}, Role::kBlank) | kBlank;
    origins_[tag].blank = {event.site, event.actor, access.kind, access.hull};
    untold_.emplace(tag, event.actor);
    return tag;
  }

  // Tells of each blank origin among `parts`, and takes its bytes out.
  void TellBlanks(const Event& event, size_t index, Undefined& parts, bool reaches_host) {
    std::map<Tag, Undefined> by_origin;
    for (const Tagged& part : parts) {
      if (IsBlank(part.tag)) by_origin[part.tag].push_back(part);
    }
    std::erase_if(parts, [](const Tagged& part) { return IsBlank(part.tag); });
    for (const auto& [tag, own] : by_origin) {
      Tell(event, index, own, reaches_host);
      untold_.erase(tag);
    }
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
      const Tag tag = OriginAt(
          event, index, {piece.extent.base, piece.extent.base + piece.extent.run}, Role::kFiller);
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
    for (const Undefined& layer : FlowUndefined(event, inputs, mix)) {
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
  Tag OriginAt(const Event& event, size_t index, Range range, Role role) {
    const Placement& placement = event.placements[index];
    const Access& access = event.footprint->accesses[index];
    const bool is_filler = role == Role::kFiller;
    // One blank row may be harmless and the next a fault. GM has too many rows to tell them apart.
    const uint64_t buffer = role == Role::kBlank && access.space != Space::kGm ? access.address
                            : placement.buffer == nullptr                      ? 0
                                                          : placement.buffer->range.begin;
    const Origin::Key key{event.site, index * 3 + Index(role), buffer};
    return origins_.TagOf(key, [&] {
      const uint64_t address =
          is_filler ? range.begin : AddressAt(*event.footprint, access, range.begin);
      return Origin{{{event.site, access.space, access.hull},
                     ExtentOf(access.space, placement, {address, address + range.size()}),
                     placement.buffer == nullptr ? nullptr : placement.buffer->allocated,
                     is_filler},
                    key};
    });
  }

  void Tell(const Event& event, size_t index, const Undefined& parts, bool reaches_host) {
    const Access& access = event.footprint->accesses[index];
    const uint64_t bytes = TotalBytes(parts);
    const Origin* origin = &origins_[parts[0].tag];
    for (const Tagged& part : parts) {
      if (origin->mixed == nullptr && origins_[part.tag].mixed != nullptr)
        origin = &origins_[part.tag];
    }
    const uint64_t address = AddressAt(*event.footprint, access, parts[0].range.begin);
    all_.context_.Tell(
        &Checker::OnUndefinedUse,
        UndefinedUse{event, index, {address, address + bytes}, reaches_host, *origin});
  }

  Definedness& all_;
  Origins& origins_;
  std::shared_ptr<bool> has_output_;  // Null for a copy of the host.
  std::map<Tag, Actor> untold_;       // The blank operands that have not mattered so far.
  std::array<std::unique_ptr<Shadow>, kSpaceCount> on_chip_;
  Undefined loaded_;  // What the present SIMT access found undefined.
  SimtCopies copies_;
};

std::unique_ptr<Shard> Definedness::StartCore(const Actor&) {
  std::shared_ptr<bool> has_output = has_output_.lock();
  if (has_output == nullptr) has_output_ = has_output = std::make_shared<bool>(false);
  return std::make_unique<Flow>(*this, std::move(has_output));
}

void Definedness::OnTransfer(const Event& event) { Flow(*this, nullptr).Follow(event); }

// The program's own stores to host memory are not recorded, so that memory has no shadow.
void Definedness::OnAllocate(const Buffer& block) {
  blocks_.resize(std::max<size_t>(blocks_.size(), block.index + 1));
  blocks_[block.index] = block.kind == Buffer::Kind::kDevice ? std::make_unique<Shadow>() : nullptr;
}

}  // namespace npusan
