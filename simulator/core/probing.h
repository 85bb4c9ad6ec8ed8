// What AI Cores and SIMT blocks both need to record a kernel.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <span>

#include "common/geometry/box.h"
#include "common/isa/instruction.h"
#include "common/process/doorbell.h"
#include "probes/probe_writer.h"

namespace npusan::simulator {

constexpr size_t kMostFrames = 32;

inline probes::ProbeWriter OpenProbes(probes::LaunchWords words, uint32_t core) {
  return {words, core, [] { usleep(50); }, doorbell::Ring};
}

inline probes::RecordHeader HeaderOf(Op op, Types types, size_t frames, size_t operands,
                                     size_t list, uint32_t argument = 0) {
  return {.op = Index(op) & 0xfff,
          .argument = argument & 0x3fU,
          .types = (Index(types[0]) | Index(types[1]) << 5 | Index(types[2]) << 10) & 0x7fff,
          .frames = frames & 0x3f,
          .operands = operands & 0x1f,
          .list = list & 0xfffff};
}

// Finds the kernel's calls that led to `frame`, as return addresses in its image, innermost first.
inline std::span<const uint64_t> WalkStack(const void* frame, Range stack, Range image,
                                           std::span<uint64_t, kMostFrames> frames) {
  size_t count = 0;
  for (const auto* link = static_cast<const uint64_t*>(frame); count < frames.size();) {
    const auto* caller = reinterpret_cast<const uint64_t*>(link[0]);
    // The outermost frame in the image is the generated entry, which has no source.
    if (!stack.Contains(link[0]) || !image.Contains(caller[1])) break;
    frames[count++] = link[1] - image.begin;
    link = caller;
  }
  return frames.first(count);
}

}  // namespace npusan::simulator
