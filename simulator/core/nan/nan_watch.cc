#include "simulator/core/nan/nan_watch.h"

#include <atomic>
#include <bit>
#include <cfenv>

#include "common/isa/lanes.h"
#include "simulator/core/vector/vector_arithmetic.h"

namespace npusan::simulator {
namespace {

constexpr int kFaults = FE_OVERFLOW | FE_DIVBYZERO | FE_INVALID;
// An access that moves more has gone astray, which other checkers report.
constexpr uint64_t kMostTracedBytes = 1 << 20;

// A scalar access has no type. These are the bits that arithmetic gives, and few integers have.
std::optional<float> AsNonFinite(const std::byte* host, uint64_t bytes) {
  uint32_t bits = 0;
  if (bytes != 2 && bytes != 4) return std::nullopt;
  std::memcpy(&bits, host, bytes);
  const uint32_t magnitude = bits & ~(1U << (8 * bytes - 1));
  const auto is = [&](uint32_t single, uint32_t half) {
    return bytes == 4 ? magnitude == single : magnitude == half || magnitude == single >> 16;
  };
  const float sign = magnitude == bits ? 1 : -1;
  if (is(0x7f800000, 0x7c00)) return std::copysign(INFINITY, sign);
  if (is(0x7fc00000, 0x7e00)) return std::copysign(NAN, sign);
  return std::nullopt;
}

Type TypeOf(const Instruction& instruction, const Access& access, const Registers& registers) {
  if (instruction.op() == Op::copy_cbuf_to_bt || access.space == Space::kBias) {
    return access.element_bits == 16 ? Type::kF16 : Type::kF32;
  }
  // A copy has a type only when it is atomic.
  if (access.kind == AccessKind::kAtomic || instruction.info->effect == Effect::kCopy) {
    return registers.atomic_type();
  }
  return instruction.types[std::clamp<int>(access.operand, 0, 2)];
}

}  // namespace

NanWatch::NanWatch(CoreMemory& memory, CoreRecorder& recorder)
    : memory_(memory), recorder_(recorder) {
  recorder_.Note(Op::npusan_nan_check, {});
  std::feclearexcept(kFaults);
}

OriginMap& NanWatch::MapOf(Space space) {
  return space == Space::kGm ? OriginMap::OfGlobalMemory() : on_chip_[Index(space) % kSpaceCount];
}

uint64_t NanWatch::NoteOrigin(const forms::NonFinite& made, std::span<const uint64_t> frames) {
  static std::atomic<uint64_t> last_id = 0;
  forms::NonFinite note = made;
  note.id = ++last_id;
  recorder_.Note(Op::npusan_non_finite, frames, {}, &note.id);
  return note.id;
}

void NanWatch::Write(Space space, uint64_t address, std::span<const Origin> origins) {
  MapOf(space).Write(address, origins);
  for (size_t i = 0; space == Space::kGm && i < origins.size(); ++i) {
    const Origin origin = origins[i];
    if (!origin) continue;
    if (!stored_.empty()) {
      NonFiniteRun run = stored_.back();
      if (run.count == 1) {
        run.stride = address + i - run.address == 2 ? 2 : 4;
        run.step = origin == run.origin ? 0 : 1;
      }
      if (run.AddressOf(run.count) == address + i && run.OriginOf(run.count) == origin) {
        ++run.count;
        stored_.back() = run;
        continue;
      }
    }
    stored_.push_back({address + i, 1, 1, 0, origin});
  }
}

void NanWatch::NoteStored() {
  if (stored_.empty()) return;
  std::vector<uint64_t> words(stored_.size() * sizeof(NonFiniteRun) / 8);
  std::memcpy(words.data(), stored_.data(), words.size() * 8);
  recorder_.Note(Op::npusan_non_finite_store, {}, words);
  stored_.clear();
}

Origin NanWatch::OriginOfScalar(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if (const std::optional<Suspect> suspect = std::exchange(suspect_, std::nullopt)) {
    handed_bits_ = bits;
    handed_origin_ = suspect->origin;
    if (!suspect->was_loaded) handed_origin_.is_nan = std::isnan(value) ? 1 : 0;
  }
  return bits == handed_bits_ ? handed_origin_ : Origin();
}

void NanWatch::LeaveKernel(std::span<const uint64_t> frames) {
  const int faults = std::fetestexcept(kFaults);
  if (const std::optional<Store> store = std::exchange(open_store_, std::nullopt)) {
    if (const std::optional<float> value = AsNonFinite(store->host, store->range.size())) {
      const Origin origin = OriginOfScalar(*value);
      Write(store->space, store->range.end - 1, {&origin, 1});
      NoteStored();
    }
  }
  if (faults == 0) return;
  std::feclearexcept(kFaults);
  // To compare a NaN, or to subtract infinities, is invalid too.
  if (faults == FE_INVALID && suspect_ && suspect_->was_loaded) return;
  suspect_ = {{.id = NoteOrigin({}, frames)}, false};
}

void NanWatch::AccessScalar(Space space, Range range, bool stores, const std::byte* host) {
  if (stores) {
    MapOf(space).Clear(range);
    open_store_ = {space, range, host};
  } else if (AsNonFinite(host, range.size())) {
    suspect_ = {{}, true};
    MapOf(space).Read(range.end - 1, {&suspect_->origin, 1});
  }
}

void NanWatch::Issue(const Instruction& instruction, std::span<const uint64_t> frames,
                     uint64_t number) {
  Issued issued{{frames.begin(), frames.end()}};
  const std::span<const Operand> operands = instruction.info->operands;
  const size_t at =
      std::ranges::find(operands, Operand::Kind::kScalar, &Operand::kind) - operands.begin();
  if (const Type type = instruction.types[at > 1 ? 1 : 0]; at < operands.size() && IsFloat(type)) {
    const auto value = ScalarOf<float>(type, instruction.operands[at]);
    if (!std::isfinite(value)) issued.scalar = {true, OriginOfScalar(value)};
    std::feclearexcept(kFaults);
  }
  issued_.emplace(number, std::move(issued));
}

TracedData NanWatch::Read(const Footprint& footprint, const Access& access, Type type,
                          bool with_values) {
  TracedData data{type, {}, std::vector<Origin>(access.data_bytes)};
  if (with_values) {
    std::vector<std::byte> buffer;
    const Bytes bytes = memory_.Read(footprint, access, buffer);
    data.bytes.assign(bytes.begin(), bytes.end());
  }
  std::span<Origin> rest = data.origins;
  footprint.ForEachDataRun(access, [&](uint64_t address, uint64_t bytes) {
    MapOf(access.space).Read(address, rest.first(bytes));
    rest = rest.subspan(bytes);
  });
  return data;
}

void NanWatch::WriteResult(const Footprint& footprint, std::span<const Origin> origins) {
  const Access& target = footprint.accesses[0];
  for (const Piece& piece : footprint.PiecesOf(target)) {
    if (piece.content != Content::kPadding) continue;
    piece.box.ForEachRun([&](uint64_t address, uint64_t bytes) {
      MapOf(target.space).Clear({address, address + bytes});
    });
  }
  footprint.ForEachDataRun(target, [&](uint64_t address, uint64_t bytes) {
    Write(target.space, address, origins.first(bytes));
    origins = origins.subspan(bytes);
  });
  NoteStored();
}

void NanWatch::Run(const Instruction& instruction, const Footprint& footprint,
                   const Registers& registers, const Registers& results, uint64_t number,
                   const std::function<void()>& execute) {
  const Issued issued = std::move(issued_.extract(number).mapped());
  if (footprint.accesses.empty()) return;
  if (std::ranges::max(footprint.accesses, {}, &Access::data_bytes).data_bytes > kMostTracedBytes) {
    execute();
    std::feclearexcept(kFaults);
    return;
  }
  const Access& target = footprint.accesses[0];
  const Effect effect = instruction.info->effect;
  const bool is_atomic = target.kind == AccessKind::kAtomic;
  const bool copies = effect == Effect::kCopy && !is_atomic;
  std::vector<TracedData> sources;
  for (const Access& access : footprint.accesses) {
    if (access.reads() && (access.use == Use::kFlows || effect == Effect::kMatrix)) {
      sources.push_back(Read(footprint, access, TypeOf(instruction, access, registers), !copies));
    }
  }
  execute();

  forms::NonFinite made{0, Index(instruction.op()),
                        effect == Effect::kMatrix ? footprint.matrix[2] : 0};
  const auto make = [&](size_t position, bool is_nan) {
    if (made.id == 0) made.id = NoteOrigin(made, issued.frames);
    return Origin{position, is_nan ? 1U : 0U, made.id};
  };
  if (effect == Effect::kReduce && !sources.empty() && IsFloat(sources.back().type)) {
    // Scalar code may read the sum or the extreme from a register.
    const TracedData& source = sources.back();
    const Cause cause = source.CauseIn(0, source.size());
    const bool sums = !target.writes();
    const float sum = sums ? ScalarOf<float>(source.type, results[Register::kAccumulator]) : 0;
    if (!std::isfinite(sum) && !cause.non_finite) {
      suspect_ = {make(0, std::isnan(sum)), true};
    } else if (cause.non_finite && (sums || !ComputesFloats(instruction, source.type))) {
      suspect_ = {cause.origin, true};
    }
  }
  if (target.writes()) {
    TracedData result = Read(footprint, target, TypeOf(instruction, target, registers), !copies);
    std::ranges::fill(result.origins, Origin());
    if (copies && !sources.empty()) {
      std::copy_n(sources[0].origins.begin(),
                  std::min(sources[0].origins.size(), result.origins.size()),
                  result.origins.begin());
    } else if (is_atomic ? IsFloat(result.type) : ComputesFloats(instruction, result.type)) {
      std::span<const uint8_t> lanes;
      if (instruction.info->pipe == Pipe::kVector && effect == Effect::kLanes) {
        const uint32_t bits =
            std::ranges::max(footprint.accesses, {}, &Access::element_bits).element_bits;
        lanes = EnabledLaneNumbers(registers, bits);
        made.row_length = LanesPerRepeat(bits);
      }
      TraceArithmetic(
          effect, footprint, sources, issued.scalar,
          [&](size_t index) {
            return make(lanes.empty()
                            ? index
                            : index / lanes.size() * made.row_length + lanes[index % lanes.size()],
                        result.IsNan(index));
          },
          result);
    } else {
      TraceMoves(effect, footprint, sources, result);
    }
    WriteResult(footprint, result.origins);
  }
  std::feclearexcept(kFaults);
}

}  // namespace npusan::simulator
