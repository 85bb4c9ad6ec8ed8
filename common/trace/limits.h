// What a reader accepts at most, so that a small file cannot ask for unbounded memory or time.
// docs/trace-format.md states them.
#pragma once

#include <cstdint>

namespace npusan::limits {

constexpr uint64_t kFrameBytes = 64 << 20;
// Each of these two grows by kBytesPerByte for each byte of the file.
constexpr uint64_t kDecompressedBytes = 64 << 20;
constexpr uint64_t kHeldBytes = 256 << 20;  // For calls, definitions and the chunks' index.
constexpr uint64_t kBytesPerByte = 1024;
constexpr uint64_t kHeldBytesPerChunk = 40;  // Or for each core in a bundle.

// Of one run of columns.
constexpr uint64_t kEvents = 1 << 20;
constexpr uint64_t kListItems = 1 << 22;
constexpr uint64_t kSitesInChunk = 1 << 16;
constexpr uint64_t kFieldsInChunk = 1 << 19;  // Runs of ones in the masks of its columns.
constexpr uint64_t kValuesInChunk = 1 << 21;  // Its columns and the entries of their tables.
constexpr uint64_t kItemColumns = 64;
constexpr uint64_t kBundleBytes = 1 << 20;
constexpr uint64_t kBundleWords = 1 << 16;  // Its events, their operands and their list items.

constexpr uint64_t kDefinitionBytes = 1 << 20;  // Of a stack, a site or a chip.
constexpr uint64_t kStackFrames = 1024;
constexpr uint64_t kCores = 1024;                      // Of one kind, on a chip.
constexpr uint64_t kCapacity = 16 << 20;               // Of one on-chip memory.
constexpr uint64_t kUnfinishedCoresBytes = 256 << 20;  // Of one launch, for their open chunks.
constexpr uint64_t kRunsOfAccess = 1 << 20;
constexpr uint64_t kCachedBytesOfAccess = 1 << 20;
constexpr uint64_t kRowsOfCopy = 1 << 23;  // By the host.

}  // namespace npusan::limits
