#include "analyzer/replay/definedness/undefined_flow.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "common/isa/discards.h"
#include "common/isa/vector_forms.h"

namespace npusan {
namespace {

void Append(Undefined& parts, Range range, Tag tag) {
  if (range.empty()) return;
  if (!parts.empty() && parts.back().tag == tag && parts.back().range.end >= range.begin) {
    parts.back().range.end = std::max(parts.back().range.end, range.end);
  } else {
    parts.push_back({range, tag});
  }
}

// Renumbers the parts with a map that keeps their order, but may make them overlap.
template <typename Map>
Undefined Renumbered(const Undefined& parts, Map&& map) {
  Undefined result;
  for (const auto& [old, tag] : parts) {
    const Range range = map(old);
    if (range.empty()) continue;
    if (!result.empty() && Gravity(tag) > Gravity(result.back().tag)) {
      Range& before = result.back().range;
      before.end = std::min(before.end, range.begin);
      if (before.empty()) result.pop_back();
    }
    const uint64_t done = result.empty() ? 0 : result.back().range.end;
    Append(result, {std::max(done, range.begin), range.end}, tag);
  }
  return result;
}

// An element is undefined if any of its bytes is.
Undefined ToElements(const Undefined& bytes, uint64_t bits) {
  return Renumbered(bytes, [&](Range range) {
    return Range{range.begin * 8 / bits, (range.end * 8 + bits - 1) / bits};
  });
}

template <typename Test>
Undefined Without(const Undefined& bytes, Test&& is_clean) {
  Undefined rest;
  for (const auto& [range, tag] : bytes) {
    for (uint64_t byte = range.begin; byte < range.end; ++byte) {
      if (!is_clean(byte)) Append(rest, {byte, byte + 1}, tag);
    }
  }
  return rest;
}

// A byte that packs several elements stays defined if any of them is.
Undefined ToBytes(const Undefined& elements, uint64_t bits) {
  Undefined bytes;
  for (const auto& [range, tag] : elements) {
    Append(bytes, {(range.begin * bits + 7) / 8, range.end * bits / 8}, tag);
  }
  return bytes;
}

Undefined Intersection(const Undefined& a, const Undefined& b) {
  Undefined both;
  for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    Append(both,
           {std::max(a[i].range.begin, b[j].range.begin), std::min(a[i].range.end, b[j].range.end)},
           Gravity(a[i].tag) > Gravity(b[j].tag) ? b[j].tag : a[i].tag);
    ++(a[i].range.end < b[j].range.end ? i : j);
  }
  return both;
}

// One result for each group of elements. A group that is all undefined is mere padding.
Undefined Reduce(const Undefined& elements, uint64_t total, std::span<const uint32_t> groups,
                 const Mix& mix) {
  Undefined results;
  if (std::accumulate(groups.begin(), groups.end(), uint64_t{0}) == 0) return results;
  size_t next = 0;
  for (uint64_t index = 0, begin = 0; begin < total && next < elements.size(); ++index) {
    const Range group{begin, std::min(total, begin + groups[index % groups.size()])};
    uint64_t undefined = 0;
    Tag tag = elements[next].tag;
    for (size_t i = next; i < elements.size() && elements[i].range.begin < group.end; ++i) {
      undefined +=
          std::min(elements[i].range.end, group.end) - std::max(elements[i].range.begin, begin);
      if (Gravity(elements[i].tag) > Gravity(tag)) tag = elements[i].tag;
    }
    if (undefined != 0)
      Append(results, {index, index + 1}, undefined == group.size() ? tag : mix(tag));
    while (next < elements.size() && elements[next].range.end <= group.end) ++next;
    begin = group.end;
  }
  return results;
}

// The elements of the product that undefined rows of A, or columns of B, reach.
Undefined Spread(const Undefined& lines, bool are_rows, uint64_t m, uint64_t n) {
  Undefined elements;
  for (uint64_t row = 0; row < (are_rows ? 1 : m) && !lines.empty(); ++row) {
    for (const auto& [range, tag] : lines) {
      Append(elements,
             are_rows ? Range{range.begin * n, range.end * n}
                      : Range{row * n + range.begin, row * n + range.end},
             tag);
    }
  }
  return elements;
}

uint64_t Elements(const Access& access) { return access.data_bytes * 8 / access.element_bits; }

// In an integer sum or product, a bit reaches only those above it.
bool CarriesUpward(Op op) {
  return op == Op::vadd || op == Op::vsub || op == Op::vmul || op == Op::vadds || op == Op::vmuls;
}

// The bits of an integer result that the undefined `bits` of a source's element reach.
uint64_t BitsReached(const Instruction& instruction, uint64_t bits) {
  if (CarriesUpward(instruction.op())) return bits | -bits;
  const auto form = instruction.As<forms::Shift>();
  const uint64_t distance = std::min<uint64_t>(form.distance, 63);
  if (instruction.op() == Op::vshl) return bits << distance;
  const Type type = instruction.types[1];
  if (type == Type::kU16 || type == Type::kU32) return bits >> distance;
  const uint32_t unused = 64 - BitsOf(type);
  return form.rounds != 0 ? UINT64_MAX : static_cast<int64_t>(bits << unused) >> unused >> distance;
}

// Takes from `result` the bytes that a partly undefined integer of `source` cannot reach.
Undefined WithinIntegers(const Instruction& instruction, const Undefined& source, uint64_t width,
                         const Undefined& result) {
  std::map<uint64_t, uint64_t> partial;  // The undefined bits of such elements.
  for (const auto& [range, tag] : source) {
    const uint64_t head = std::min(range.end, (range.begin + width - 1) / width * width);
    const uint64_t tail = std::max(head, range.end / width * width);
    for (const Range edge : {Range{range.begin, head}, Range{tail, range.end}}) {
      for (uint64_t byte = edge.begin; byte < edge.end; ++byte) {
        partial[byte / width] |= uint64_t{0xff} << byte % width * 8;
      }
    }
  }
  std::erase_if(partial, [&](auto& entry) { return entry.second + 1 == uint64_t{1} << width * 8; });
  if (partial.empty()) return result;
  return Without(result, [&](uint64_t byte) {
    const auto found = partial.find(byte / width);
    return found != partial.end() &&
           (BitsReached(instruction, found->second) >> byte % width * 8 & 0xff) == 0;
  });
}

// Works out the layers of one instruction.
class Layers {
 public:
  Layers(const Event& event, std::span<const Undefined> inputs, const Mix& mix)
      : instruction_(event.instruction),
        footprint_(*event.footprint),
        accesses_(footprint_.accesses),
        inputs_(inputs),
        mix_(mix) {
    // What an update finds undefined in its target stays so.
    Add(inputs[0]);
    for (size_t i = 1; i < inputs.size(); ++i) {
      if (!accesses_[i].reads()) continue;
      if (accesses_[i].use == Use::kFlows) {
        sources_.push_back(i);
      } else if (const auto tag = TagOfAll(i); tag && IsBlank(*tag)) {
        // A table may well be longer than what is used of it, but it cannot be missing.
        Add({{{0, accesses_[0].data_bytes}, *tag}});
      }
    }
    if (!sources_.empty()) Follow(event.effect);
  }

  std::vector<Undefined> Take() {
    const size_t count = layers_.size();
    for (uint32_t gravity = 1; gravity <= Gravity(kBlank) && count > 1; ++gravity) {
      for (size_t i = 0; i < count; ++i) {
        Undefined grave;
        std::ranges::copy_if(layers_[i], std::back_inserter(grave),
                             [&](const Tagged& part) { return Gravity(part.tag) == gravity; });
        Add(std::move(grave));
      }
    }
    return std::move(layers_);
  }

 private:
  void Add(Undefined bytes) {
    if (!bytes.empty()) layers_.push_back(std::move(bytes));
  }
  Undefined ElementsOf(size_t i) const { return ToElements(inputs_[i], accesses_[i].element_bits); }
  Undefined InTarget(const Undefined& elements) const {
    return ToBytes(elements, accesses_[0].element_bits);
  }
  // The least grave tag of an access that has no defined byte.
  std::optional<Tag> TagOfAll(size_t i) const {
    if (inputs_[i].empty() || TotalBytes(inputs_[i]) != accesses_[i].data_bytes) return {};
    return std::ranges::min(inputs_[i], {}, [](Tagged part) { return Gravity(part.tag); }).tag;
  }

  void Follow(Effect effect) {
    if (effect != Effect::kCopy && MayDiscard(instruction_.op())) return Choose();
    if (effect == Effect::kAnyOf) return instruction_.op() == Op::vreducev2 ? Compact() : Sort();
    for (const size_t i : sources_) {
      if (inputs_[i].empty()) continue;
      const uint64_t total = Elements(accesses_[i]);
      if (effect == Effect::kCopy || instruction_.op() == Op::vnot) {
        Add(inputs_[i]);
      } else if (effect == Effect::kReduce) {
        Add(InTarget(Reduce(ElementsOf(i), total, footprint_.groups, mix_)));
      } else if (effect == Effect::kMatrix) {
        const auto [m, k, n] = footprint_.matrix;
        const bool is_a = i == sources_[0];
        const uint32_t line = total / std::max(is_a ? m : n, 1U);
        Add(InTarget(Spread(Reduce(ElementsOf(i), total, {&line, 1}, mix_), is_a, m, n)));
      } else {
        Compute(i);
      }
    }
  }

  void Compute(size_t i) {
    const Op op = instruction_.op();
    const Type type = instruction_.types[1];
    const bool keeps_bytes_apart = (CarriesUpward(op) || op == Op::vshl || op == Op::vshr) &&
                                   type >= Type::kS16 && type <= Type::kU32 &&
                                   accesses_[i].element_bits == accesses_[0].element_bits;
    Undefined result = InTarget(ElementsOf(i));
    Add(keeps_bytes_apart ? WithinIntegers(instruction_, inputs_[i], BitsOf(type) / 8, result)
                          : std::move(result));
  }

  // Where the trace does not say which source counts, the result is defined if either is.
  void Choose() {
    if (sources_.size() == 2) Add(Intersection(inputs_[sources_[0]], inputs_[sources_[1]]));
    const std::optional<Discards> discards = DiscardsOf(instruction_);
    for (size_t k = 0; discards && k < std::min(sources_.size(), discards->size()); ++k) {
      Add(Without(inputs_[sources_[k]], [&](uint64_t byte) { return (*discards)[k].Has(byte); }));
    }
  }

  void Compact() {
    const auto form = instruction_.As<forms::Compact>();
    const uint64_t row = Elements(accesses_[1]) / std::max<uint64_t>(form.repeats, 1);
    if (form.pattern == 0 || row == 0) {
      if (const auto tag = TagOfAll(1)) Add({{{0, accesses_[0].data_bytes}, *tag}});
      return;
    }
    const forms::KeptLanes kept = forms::KeptLanes::Of(form.pattern);
    const auto in_row = [&](uint64_t lanes) {
      return (lanes + kept.step - 1 - kept.first) / kept.step;
    };
    const auto before = [&](uint64_t at) { return at / row * in_row(row) + in_row(at % row); };
    Add(InTarget(Renumbered(ElementsOf(1), [&](Range range) {
      return Range{before(range.begin), before(range.end)};
    })));
  }

  // The records of a merge's sources that have undefined bytes in `field`, with those of each
  // repeat together.
  Undefined MergedRecords(Range field, uint64_t group) const {
    constexpr uint64_t kBytes = forms::kRecordBytes;
    Undefined records;
    uint64_t start = 0;
    for (const size_t i : sources_) {
      const uint64_t length = RecordsPerRepeat(i);
      for (auto [range, tag] : Renumbered(inputs_[i], [&](Range bytes) {
             return Range{(bytes.begin + kBytes - field.end) / kBytes,
                          (bytes.end + kBytes - 1 - field.begin) / kBytes};
           })) {
        for (uint64_t at = range.begin, count = 0; at < range.end; at += count) {
          count = std::min(range.end - at, length - at % length);
          const uint64_t first = at / length * group + start + at % length;
          records.push_back({{first, first + count}, tag});
        }
      }
      start += length;
    }
    std::ranges::sort(records, {}, [](const Tagged& part) { return part.range.begin; });
    return records;
  }
  uint64_t RecordsPerRepeat(size_t i) const {
    const auto pieces = footprint_.PiecesOf(accesses_[i]);
    return std::max<uint64_t>(pieces.empty() ? 0 : pieces[0].box.run / forms::kRecordBytes, 1);
  }

  // An undefined score may take any place among those that it competes with. An undefined index
  // only goes along with its score, to a place that the trace does not tell.
  void Sort() {
    constexpr Range kIndex{4, forms::kRecordBytes};
    uint32_t group = forms::kSortedPerRepeat;
    Undefined scores, indices;
    if (instruction_.op() == Op::vbitsort) {
      scores = ElementsOf(1);
      indices = ElementsOf(2);
    } else {
      group = 0;
      for (const size_t i : sources_) group += RecordsPerRepeat(i);
      scores = MergedRecords({0, instruction_.types[0] == Type::kF16 ? 2U : 4U}, group);
      indices = MergedRecords(kIndex, group);
    }
    const uint64_t total = Elements(accesses_[0]), bytes = group * forms::kRecordBytes;
    const auto in_bytes = [&](Range groups) {
      return Range{groups.begin * bytes, groups.end * bytes};
    };
    indices = Reduce(indices, total, {&group, 1}, [](Tag) { return kDefined; });
    std::erase_if(indices, [](const Tagged& part) { return part.tag == kDefined; });
    Add(Without(Renumbered(indices, in_bytes),
                [&](uint64_t byte) { return !kIndex.Contains(byte % forms::kRecordBytes); }));
    Add(Renumbered(Reduce(scores, total, {&group, 1}, mix_), in_bytes));
  }

  const Instruction& instruction_;
  const Footprint& footprint_;
  const std::vector<Access>& accesses_;
  std::span<const Undefined> inputs_;
  const Mix& mix_;
  std::vector<size_t> sources_;  // The accesses that flow into the target.
  std::vector<Undefined> layers_;
};

}  // namespace

std::vector<Undefined> FlowUndefined(const Event& event, std::span<const Undefined> inputs,
                                     const Mix& mix) {
  return Layers(event, inputs, mix).Take();
}

}  // namespace npusan
