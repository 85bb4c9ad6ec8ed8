#include "tests/model/naive_memory.h"

#include <algorithm>

#include "common/isa/discards.h"
#include "common/isa/vector_forms.h"

namespace npusan::testing {
namespace {

States Elements(const States& bytes, uint64_t bits) {
  States elements(bytes.size() * 8 / bits, State::kDefined);
  for (size_t i = 0; i < elements.size(); ++i) {
    for (size_t byte = i * bits / 8; byte * 8 < (i + 1) * bits; ++byte)
      elements[i] = std::max(elements[i], bytes[byte]);
  }
  return elements;
}

State Combined(std::span<const State> group) {
  const auto [best, worst] = std::ranges::minmax(group);
  return best == State::kDefined && worst != best ? std::max(State::kMixed, worst) : worst;
}

States FromOneSource(Effect effect, const Footprint& footprint, const States& source,
                     bool is_first) {
  States results;
  if (effect == Effect::kReduce) {
    for (size_t at = 0; at < source.size();) {
      const size_t size = std::min<size_t>(
          footprint.groups[results.size() % footprint.groups.size()], source.size() - at);
      results.push_back(Combined(std::span(source).subspan(at, size)));
      at += size;
    }
    return results;
  }
  if (effect != Effect::kMatrix) return source;
  const auto [m, k, n] = footprint.matrix;
  const size_t length = source.size() / (is_first ? m : n);
  States lines;
  for (size_t at = 0; at < source.size(); at += length)
    lines.push_back(Combined(std::span(source).subspan(at, length)));
  for (size_t i = 0; i < size_t{m} * n; ++i) results.push_back(lines[is_first ? i / n : i % n]);
  return results;
}

// Whether byte `from` of an element that is partly defined can change byte `to` of its result.
bool Reaches(const Instruction& instruction, int64_t from, int64_t to) {
  const Op op = instruction.op();
  const Type type = instruction.types[1];
  if (type < Type::kS16 || type > Type::kU32) return true;
  if (op == Op::vadd || op == Op::vsub || op == Op::vmul || op == Op::vadds || op == Op::vmuls) {
    return from <= to;
  }
  if (op != Op::vshl && op != Op::vshr) return true;
  const auto form = instruction.As<forms::Shift>();
  const int64_t distance = std::min<uint64_t>(form.distance, 63), last = BitsOf(type) - 1;
  const bool has_sign = op == Op::vshr && (type == Type::kS16 || type == Type::kS32);
  for (int64_t bit = 8 * to; bit < 8 * to + 8; ++bit) {
    const int64_t origin = op == Op::vshl ? bit - distance : bit + distance;
    if (origin >= 0 && (has_sign ? std::min(origin, last) : origin) / 8 == from) return true;
  }
  return has_sign && form.rounds != 0;
}

// What one source makes of the target's bytes.
States Flowed(const Instruction& instruction, const Footprint& footprint, size_t index,
              const States& input, bool is_first) {
  const Effect effect = instruction.info->effect;
  if (effect == Effect::kCopy || instruction.op() == Op::vnot) return input;
  const uint64_t bits = footprint.accesses[0].element_bits;
  const uint64_t source_bits = footprint.accesses[index].element_bits;
  const States elements = FromOneSource(effect, footprint, Elements(input, source_bits), is_first);
  States bytes(elements.size() * bits / 8);
  for (size_t i = 0; i < bytes.size(); ++i) {
    const auto first = elements.begin() + i * 8 / bits;
    bytes[i] = *std::min_element(first, first + std::max<uint64_t>(1, 8 / bits));
    if (effect != Effect::kLanes || bits != source_bits || bits < 16) continue;
    const auto element = std::span(input).subspan(i - i % (bits / 8), bits / 8);
    bool is_reached = std::ranges::count(element, State::kDefined) == 0;
    for (size_t from = 0; from < element.size(); ++from) {
      is_reached |= element[from] != State::kDefined && Reaches(instruction, from, i % (bits / 8));
    }
    if (!is_reached) bytes[i] = State::kDefined;
  }
  return bytes;
}

States Chosen(const Instruction& instruction, const States& a, const States* b) {
  const std::optional<Discards> discards = DiscardsOf(instruction);
  States bytes;
  for (size_t i = 0; i < a.size(); ++i) {
    const State second = b == nullptr ? State::kDefined : (*b)[i];
    State state = std::min(a[i], second);
    if (discards && !(*discards)[0].Has(i)) state = std::max(state, a[i]);
    if (discards && !(*discards)[1].Has(i)) state = std::max(state, second);
    bytes.push_back(state);
  }
  return bytes;
}

States Compacted(const Instruction& instruction, const Footprint& footprint, const States& input) {
  const auto form = instruction.As<forms::Compact>();
  if (form.pattern == 0) return States(footprint.accesses[0].data_bytes, std::ranges::min(input));
  const uint64_t bits = footprint.accesses[1].element_bits;
  const States elements = Elements(input, bits);
  const auto [first, step] = forms::KeptLanes::Of(form.pattern);
  States bytes;
  for (size_t i = 0; i < elements.size(); ++i) {
    if (i % (elements.size() / form.repeats) % step == first) {
      bytes.insert(bytes.end(), bits / 8, elements[i]);
    }
  }
  return bytes;
}

States Sorted(const Instruction& instruction, const Footprint& footprint,
              const std::vector<States>& inputs) {
  States bytes;
  for (size_t repeat = 0; bytes.size() < footprint.accesses[0].data_bytes; ++repeat) {
    States scores, indices;
    for (size_t i = 1; i < inputs.size(); ++i) {
      const bool merges = instruction.op() == Op::vmrgsort4;
      const uint64_t bits = footprint.accesses[i].element_bits;
      const uint64_t length = merges ? footprint.PiecesOf(footprint.accesses[i])[0].box.run
                                     : forms::kSortedPerRepeat * bits / 8;
      for (uint64_t at = repeat * length; at < (repeat + 1) * length; at += bits / 8) {
        const auto worst = [&](uint64_t offset, uint64_t size) {
          return std::ranges::max(std::span(inputs[i]).subspan(at + offset, size));
        };
        if (merges) scores.push_back(worst(0, BitsOf(instruction.types[0]) / 8));
        (merges || i == 2 ? indices : scores).push_back(merges ? worst(4, 4) : worst(0, bits / 8));
      }
    }
    const State score = Combined(scores);
    const State index = std::ranges::min(indices) == State::kDefined
                            ? score
                            : std::max(score, std::ranges::max(indices));
    for (size_t i = 0; i < scores.size() * 8; ++i) bytes.push_back(i % 8 < 4 ? score : index);
  }
  return bytes;
}

}  // namespace

States NaiveFlow(const Instruction& instruction, const Footprint& footprint,
                 const std::vector<States>& inputs) {
  States bytes(footprint.accesses[0].data_bytes, State::kDefined);
  const auto add = [&](const States& more) {
    for (size_t i = 0; i < std::min(bytes.size(), more.size()); ++i) {
      bytes[i] = std::max(bytes[i], more[i]);
    }
  };
  add(inputs[0]);
  std::vector<size_t> sources;
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (inputs[i].empty()) continue;
    if (footprint.accesses[i].use == Use::kFlows) {
      sources.push_back(i);
    } else if (std::ranges::min(inputs[i]) == State::kBlank) {
      add(States(bytes.size(), State::kBlank));
    }
  }
  if (sources.empty()) return bytes;
  if (MayDiscard(instruction.op())) {
    add(Chosen(instruction, inputs[1], sources.size() == 2 ? &inputs[2] : nullptr));
  } else if (instruction.op() == Op::vreducev2) {
    add(Compacted(instruction, footprint, inputs[1]));
  } else if (instruction.info->effect == Effect::kAnyOf) {
    add(Sorted(instruction, footprint, inputs));
  } else {
    for (const size_t i : sources)
      add(Flowed(instruction, footprint, i, inputs[i], i == sources[0]));
  }
  return bytes;
}

}  // namespace npusan::testing
