#include "simulator/core/provenance.h"

#include <algorithm>

#include "common/isa/row_addresses.h"
#include "common/isa/vector_forms.h"
#include "npusan/device_abi.h"

namespace npusan::simulator {
namespace {

static_assert(abi::kGenerations == kGenerations);

constexpr size_t kMostViews = size_t{1} << (abi::Tag::kMarkShift - abi::kViewTag.address_bits);

bool TransposesRows(const Instruction& instruction) {
  return instruction.info->name.starts_with("scatter_vnchwconv");
}

}  // namespace

void Provenance::Clear() {
  argument_tags_ = {};
  if (spaces_.empty() && views_.empty()) return;
  buffer_numbers_.clear();
  spaces_.clear();
  view_numbers_.clear();
  views_.clear();
  taken_.clear();
  exposure_count_ = 0;
}

bool Provenance::Declare(const void* record, forms::Buffer& buffer) {
  const Key key{reinterpret_cast<uint64_t>(record), buffer.address << 32 ^ buffer.bytes,
                buffer.kind << 8 | buffer.space};
  const auto [entry, is_new] = buffer_numbers_.try_emplace(key, spaces_.size() + 1);
  if (is_new) spaces_.push_back(static_cast<Space>(buffer.space));
  buffer.buffer = entry->second;
  // These two have no state that would start anew, and loops make them over and over.
  return is_new ||
         (buffer.kind != Index(BufferKind::kFixed) && buffer.kind != Index(BufferKind::kArray));
}

uint64_t Provenance::TagOf(uint32_t origin, uint32_t address, uint32_t bytes, bool has_position) {
  const bool is_blank = origin == 0 && !has_position && address + bytes == 0;
  if (views_.size() == kMostViews) return 0;
  const auto [entry, is_new] = view_numbers_.try_emplace(
      {uint64_t{address} << 32 | bytes, origin, is_blank ? 1U : 0U}, views_.size());
  if (is_new) {
    views_.push_back({.address = address,
                      .bytes = bytes,
                      .buffer = origin / kGenerations,
                      .generation = origin % kGenerations,
                      .is_blank = is_blank ? 1U : 0U});
  }
  return abi::kViewTag.Of(entry->second);
}

// A copy of a struct can take a tag into GM. Another launch knows it for a stranger by its hash.
uint64_t Provenance::TagArgument(uint64_t pointer, uint64_t offset) {
  const uint64_t position = offset / sizeof pointer + 1;
  if (pointer == 0 || position >= argument_tags_.size() ||
      pointer >> (abi::kArgumentTag.address_bits - 1) != 0) {
    return pointer;
  }
  argument_tags_[position] = Scramble(pointer) % 256 * argument_tags_.size() + position;
  return pointer + abi::kArgumentTag.Of(argument_tags_[position]);
}

const forms::View* Provenance::ViewOf(uint64_t pointer) const {
  if (!abi::kViewTag.IsIn(pointer)) return nullptr;
  const uint64_t number = abi::kViewTag.NumberIn(pointer);
  return number < views_.size() ? &views_[number] : nullptr;
}

void Provenance::Expose(uint64_t pointer) {
  const forms::View* view = ViewOf(pointer);
  // Without a buffer, nothing says which memory its address is in.
  if (view == nullptr || view->buffer == 0 || view->buffer > spaces_.size()) return;
  last_exposure_ = instructions_;
  exposures_[exposure_count_++ % exposures_.size()] = {
      abi::kViewTag.Remove(pointer), static_cast<size_t>(view - views_.data()), instructions_};
}

uint64_t Provenance::Take(uint64_t operand, uint64_t pointer) {
  if (abi::kArgumentTag.IsIn(pointer)) {
    const uint64_t number = abi::kArgumentTag.NumberIn(pointer);
    const uint64_t position = number % argument_tags_.size();
    if (argument_ == 0 && argument_tags_[position] == number) argument_ = position;
    return abi::kArgumentTag.AddressIn(pointer);
  }
  if (const forms::View* view = ViewOf(pointer)) taken_.emplace_back(*view).operand = operand;
  return abi::kViewTag.Remove(pointer);
}

const forms::View* Provenance::Exposed(Space space, Range addresses) const {
  for (uint64_t age = 1; age <= std::min<uint64_t>(exposure_count_, exposures_.size()); ++age) {
    const Exposure& exposure = exposures_[(exposure_count_ - age) % exposures_.size()];
    if (instructions_ - exposure.time > kLifeOfExposure) break;
    const forms::View& view = views_[exposure.view];
    if (spaces_[view.buffer - 1] == space && addresses.Contains(exposure.address)) return &view;
  }
  return nullptr;
}

void Provenance::Add(forms::View view, const Access& access) {
  view.operand = access.operand >= 0 ? access.operand
                 : access.writes()   ? kIndirectTarget
                                     : kIndirectSource;
  view.start = access.operand >= 0 ? 0 : access.address;
  taken_.push_back(view);
}

// The rows of one side may belong to several tensors, and then no one view bounds them.
void Provenance::MatchRows(const Access& access, std::span<const uint64_t> rows) {
  const forms::View* first = Exposed(Space::kUb, {rows[0], rows[0] + 1});
  if (first == nullptr) return;
  forms::View all = *first;
  const auto end_of = [](const forms::View& view) {
    return (view.address + view.bytes) & UINT32_MAX;
  };
  for (const uint64_t row : rows) {
    const forms::View* view = Exposed(Space::kUb, {row, row + 1});
    if (view == nullptr) continue;
    if (view->buffer != all.buffer) return;
    const uint64_t end = std::max(end_of(all), end_of(*view));
    all.address = std::min(all.address, view->address);
    all.bytes = (end - all.address) & UINT32_MAX;
  }
  Add(all, access);
}

void Provenance::MatchExposed(const Instruction& instruction, const Registers& registers,
                              const Footprint& footprint) {
  const bool gathers = instruction.op() == Op::vgather || instruction.op() == Op::vgatherb;
  for (const Access& access : footprint.accesses) {
    const auto is_its_view = [&](const forms::View& view) {
      return static_cast<int64_t>(view.operand) == access.operand;
    };
    if (access.space == Space::kGm || std::ranges::any_of(taken_, is_its_view)) continue;
    if (TransposesRows(instruction)) {
      const uint64_t name = instruction.operands[access.writes() ? 0 : 1];
      MatchRows(access, forms::RowsIn(name, instruction, registers));
      continue;
    }
    const forms::View* view = nullptr;
    if (gathers && access.operand < 0) {
      // The library adds an offset of the caller's to the tensor's address.
      const uint64_t base = instruction.As<forms::Gather>().base;
      view = Exposed(Space::kUb, {0, base + 1});
      if (view != nullptr && base > view->address + view->bytes) view = nullptr;
    } else {
      view = Exposed(access.space, {access.address, access.address + 1});
      // The end of one tensor is the start of the next, which the number may well be meant for.
      if (view != nullptr && view->bytes == 0) view = nullptr;
    }
    if (view != nullptr) Add(*view, access);
  }
}

}  // namespace npusan::simulator
