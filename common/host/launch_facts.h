// What the list of a launch says. Header only, because the hook library uses it too.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace npusan {

// The list is the kernel's id and the argument words that could be addresses. After a 0 follow the
// position of each of those words, and then facts of two words each: a kind with a position above
// its 8 bits, and a value. A position counts 8-byte words from the start of the arguments.
struct LaunchFacts {
  enum Kind : uint8_t {
    // The value is the size of what the argument points to.
    kTensor,  // Its role is unknown.
    kInput,
    kOutput,
    kWorkspace,
    // The argument is an HCCL context, through which the kernel reaches its peers' windows.
    kPeerContext,
    // The argument points into the runtime's copy of the arguments, at an address that the host
    // never sees: tiling data or another placeholder. The value is its size.
    kInlineData,
    kTilingKey,
    // --kernel-name, --launch-skip or --launch-count left out the kernel's instructions, or its
    // arguments could not be read.
    kLeftOut,
    kOnAiCpu,
    // The launch starts only when cores are free for all its blocks.
    kBatchMode,
  };
  struct Fact {
    Kind kind;
    uint32_t position = 0;
    uint64_t value = 0;
  };
  struct Argument {
    uint64_t address;
    uint32_t position;
  };

  uint64_t kernel = 0;
  std::vector<Argument> arguments;
  std::vector<Fact> facts;

  std::optional<uint64_t> Find(Kind kind) const {
    const auto found = std::ranges::find(facts, kind, &Fact::kind);
    return found == facts.end() ? std::nullopt : std::optional(found->value);
  }

  void Encode(std::vector<uint64_t>& list) const {
    list.reserve(2 + 2 * (arguments.size() + facts.size()));
    list.push_back(kernel);
    for (const Argument& argument : arguments) list.push_back(argument.address);
    list.push_back(0);
    for (const Argument& argument : arguments) list.push_back(argument.position);
    for (const Fact& fact : facts) {
      list.insert(list.end(), {fact.kind | uint64_t{fact.position} << 8, fact.value});
    }
  }

  // Where the list ends early, arguments are numbered in their order.
  static LaunchFacts Decode(std::span<const uint64_t> list) {
    if (list.empty()) return {};
    LaunchFacts launch{list[0], {}, {}};
    size_t at = 1;
    for (; at < list.size() && list[at] != 0; ++at) {
      launch.arguments.push_back({list[at], static_cast<uint32_t>(at - 1)});
    }
    for (Argument& argument : launch.arguments) {
      if (++at < list.size()) argument.position = list[at];
    }
    for (++at; at + 1 < list.size(); at += 2) {
      launch.facts.push_back(
          {static_cast<Kind>(list[at] & 0xff), static_cast<uint32_t>(list[at] >> 8), list[at + 1]});
    }
    return launch;
  }
};

// The id that a launch's instructions are filed under. A launch in a graph runs once for each
// execution of the graph, counted from 0; any other launch has only execution 0.
constexpr uint64_t ExecutionOf(uint64_t entry_number, uint64_t execution) {
  return entry_number | execution << 40;
}
constexpr uint64_t EntryOf(uint64_t execution) { return execution % ExecutionOf(0, 1); }

}  // namespace npusan
