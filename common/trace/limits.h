// What a reader accepts at most, so that a small file cannot ask for unbounded memory.
// docs/trace-format.md states them.
#pragma once

#include <cstdint>

namespace npusan::limits {

constexpr uint64_t kFrameBytes = 64 << 20;
// All frames together may hold one full frame, and this much for each byte of the file.
constexpr uint64_t kFrameBytesPerByte = 2048;

// Of one chunk.
constexpr uint64_t kEvents = 1 << 20;
constexpr uint64_t kListItems = 1 << 22;
constexpr uint64_t kSitesInChunk = 1 << 16;
constexpr uint64_t kFieldsInChunk = 1 << 19;  // Runs of ones in the masks of its columns.
constexpr uint64_t kItemColumns = 64;

// The host calls of a trace, and their list items: this many, and more for each byte of the file.
constexpr uint64_t kCalls = 1 << 21;
constexpr uint64_t kCallsPerByte = 16;
constexpr uint64_t kItemsPerCall = 8;

constexpr uint64_t kRunsOfAccess = 1 << 20;
constexpr uint64_t kStackFrames = 1024;
constexpr uint64_t kCores = 1024;         // Of one kind, on a chip.
constexpr uint64_t kCapacity = 16 << 20;  // Of one on-chip memory.

}  // namespace npusan::limits
