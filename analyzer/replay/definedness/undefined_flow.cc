#include "analyzer/replay/definedness/undefined_flow.h"

#include <algorithm>
#include <numeric>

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

// An element is undefined if any of its bytes is.
Undefined ToElements(const Undefined& bytes, uint64_t bits) {
  Undefined elements;
  for (const auto& [range, tag] : bytes) {
    if (IsMixed(tag) && !elements.empty() && !IsMixed(elements.back().tag)) {
      Range& before = elements.back().range;
      before.end = std::min(before.end, range.begin * 8 / bits);
      if (before.empty()) elements.pop_back();
    }
    const uint64_t done = elements.empty() ? 0 : elements.back().range.end;
    Append(elements, {std::max(done, range.begin * 8 / bits), (range.end * 8 + bits - 1) / bits},
           tag);
  }
  return elements;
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
           IsMixed(a[i].tag) ? b[j].tag : a[i].tag);
    ++(a[i].range.end < b[j].range.end ? i : j);
  }
  return both;
}

// One result for each group of elements. A group that is all undefined is mere padding.
Undefined Reduce(const Undefined& elements, uint64_t total, std::span<const uint32_t> groups,
                 const std::function<Tag(Tag)>& mix) {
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
      if (!IsMixed(tag) && IsMixed(elements[i].tag)) tag = elements[i].tag;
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

}  // namespace

bool IsBitwise(Op op) { return op == Op::vand || op == Op::vor || op == Op::vnot; }

std::vector<Undefined> FlowUndefined(Effect effect, const Footprint& footprint,
                                     std::span<const Undefined> inputs,
                                     const std::function<Tag(Tag)>& mix) {
  const Access& target = footprint.accesses[0];
  std::vector<size_t> sources;
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (footprint.accesses[i].reads() && footprint.accesses[i].use == Use::kFlows)
      sources.push_back(i);
  }
  const auto elements_of = [&](size_t i) {
    return ToElements(inputs[i], footprint.accesses[i].element_bits);
  };
  std::vector<Undefined> layers;
  if (effect == Effect::kEither) {
    if (sources.size() == 2)
      layers.push_back(Intersection(elements_of(sources[0]), elements_of(sources[1])));
  } else if (effect == Effect::kAnyOf) {
    const auto is_undefined = [&](size_t i) {
      return TotalBytes(inputs[i]) == footprint.accesses[i].data_bytes;
    };
    if (!sources.empty() && std::ranges::all_of(sources, is_undefined) &&
        !inputs[sources[0]].empty()) {
      layers.push_back({{{0, Elements(target)}, inputs[sources[0]][0].tag}});
    }
  } else {
    for (const size_t i : sources) {
      if (inputs[i].empty()) continue;
      const uint64_t total = Elements(footprint.accesses[i]);
      if (effect == Effect::kReduce) {
        layers.push_back(Reduce(elements_of(i), total, footprint.groups, mix));
      } else if (effect == Effect::kMatrix) {
        const auto [m, k, n] = footprint.matrix;
        const bool is_a = i == sources[0];
        const uint32_t line = total / std::max(is_a ? m : n, 1U);
        layers.push_back(Spread(Reduce(elements_of(i), total, {&line, 1}, mix), is_a, m, n));
      } else {
        layers.push_back(effect == Effect::kCopy ? inputs[i] : elements_of(i));
      }
    }
  }
  if (effect != Effect::kCopy) {
    for (Undefined& layer : layers) layer = ToBytes(layer, target.element_bits);
  }
  // What an update finds undefined in its target stays so.
  if (!inputs[0].empty()) layers.insert(layers.begin(), inputs[0]);
  for (size_t i = 0, count = layers.size(); i + 1 < count; ++i) {
    Undefined mixed;
    std::ranges::copy_if(layers[i], std::back_inserter(mixed), IsMixed, &Tagged::tag);
    if (!mixed.empty()) layers.push_back(std::move(mixed));
  }
  return layers;
}

}  // namespace npusan
