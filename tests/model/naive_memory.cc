#include "tests/model/naive_memory.h"

#include <algorithm>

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
  return best == State::kDefined && worst != best ? State::kMixed : worst;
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

}  // namespace

States NaiveFlow(Effect effect, const Footprint& footprint, const std::vector<States>& inputs) {
  const Access& target = footprint.accesses[0];
  const uint64_t bits = effect == Effect::kCopy ? 8 : target.element_bits;
  std::vector<States> sources;
  for (size_t i = 1; i < inputs.size(); ++i) {
    const Access& access = footprint.accesses[i];
    if (!access.reads() || access.use != Use::kFlows) continue;
    sources.push_back(FromOneSource(
        effect, footprint, Elements(inputs[i], effect == Effect::kCopy ? 8 : access.element_bits),
        sources.empty()));
  }
  States elements(target.data_bytes * 8 / bits, State::kDefined);
  for (size_t i = 0; i < elements.size() && effect != Effect::kAnyOf; ++i) {
    State best = State::kMixed;
    for (const States& source : sources) {
      const State state = i < source.size() ? source[i] : State::kDefined;
      elements[i] = std::max(elements[i], state);
      best = std::min(best, state);
    }
    if (effect == Effect::kEither) elements[i] = sources.size() == 2 ? best : State::kDefined;
  }
  const auto has_defined = [](const States& source) {
    return std::ranges::count(source, State::kDefined) != 0;
  };
  if (effect == Effect::kAnyOf && !sources.empty() && std::ranges::none_of(sources, has_defined)) {
    std::ranges::fill(elements, State::kUndefined);
  }
  States bytes(target.data_bytes, State::kDefined);
  for (size_t i = 0; i < bytes.size() && i * 8 / bits < elements.size(); ++i) {
    const auto first = elements.begin() + i * 8 / bits;
    bytes[i] = *std::min_element(first, first + std::max<uint64_t>(1, 8 / bits));
  }
  for (size_t i = 0; i < inputs[0].size(); ++i) bytes[i] = std::max(bytes[i], inputs[0][i]);
  return bytes;
}

}  // namespace npusan::testing
