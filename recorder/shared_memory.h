// The memory that the hooks of all recorded processes share with the collector.
#pragma once

#include <atomic>
#include <cstdint>

#include "probes/page_pool.h"
#include "recorder/startup/inheritance.h"

namespace npusan::recorder {

constexpr uint64_t kSharedMagic = 0x3373676e'69726e00;

// One thread's messages, as a stream of words. A message is published by advancing `head`, so a
// killed writer stalls nobody.
struct Ring {
  static constexpr uint64_t kWords = 1 << 15;
  enum State : uint32_t { kFree, kClaimed, kOpen, kClosed };

  alignas(64) std::atomic<uint32_t> state;
  // As the collector's /proc numbers them, which differs in a namespace of process ids.
  uint32_t process;
  uint32_t task;
  uint32_t thread;   // As the thread sees itself.
  uint32_t program;  // Differs for each program that one process id has run.
  alignas(64) std::atomic<uint64_t> head;
  alignas(64) std::atomic<uint64_t> tail;
  alignas(64) uint64_t words[kWords];
};

// A message is this word, then its `numbers`, then its `bytes` padded to whole words.
struct MessageHeader {
  enum Kind : uint8_t {
    // Call id, stack id, argument count; the operands of a trace; list. The bytes are its Text
    // arguments, each ended by a zero.
    kCall,
    kWaiting,        // The same, at the entry of a wait. It counts only if no call follows.
    kStack,          // Id, which replaces any earlier use of it; return addresses.
    kForgetModules,  // The modules that follow replace the earlier ones.
    kModule,         // Base, first and last address, length of the build id; build id and path.
    kChip,           // Its name.
    kImage,          // Id; the ELF. Only probed images are sent.
    kKernel,         // Id, image id or 0, cubes and vectors per block; name.
    kLaunching,      // Entry number of the launch, kernel id, whether a graph may hold it.
                     // Sent before the kernel can start.
    kBuffer,         // A BufferMessage. The kSlot messages of its cores follow.
    kSlot,           // A vendor::Ending; the head and the records.
    kLoss,           // What the hooks could not record, as a clause.
    kAnswered,       // The latest of StopControls::requests that this process has met.
    // A CapturedLaunch::Head, then offset and size of each parameter, and the placeholders; the
    // symbol and the arguments.
    kCaseLaunch,
    kCaseBlock,     // A CapturedLaunch::Block, then offset and length of each unwritten part.
    kCaseBytes,     // A block's index; the next piece of its contents.
    kCaseProgress,  // Why the capture fails. If empty, the inputs or the outputs are complete.
  };

  uint64_t kind : 8;
  uint64_t numbers : 24;
  uint64_t bytes : 32;

  uint64_t words() const { return 1 + numbers + (bytes + 7) / 8; }
};
static_assert(sizeof(MessageHeader) == sizeof(uint64_t));

// Which launches get their instructions recorded.
struct LaunchControls {
  char names[4096];  // Each ended by a zero, up to an empty one. With none, every kernel matches.
  uint64_t skip;
  uint64_t count;
  std::atomic<uint64_t> matched;
};

struct BufferMessage {
  uint64_t launch;
  uint64_t kernel;
  uint64_t blocks;
  uint64_t cores;          // 0 says that a launch which was read earlier has returned.
  uint64_t image_address;  // 0 if the runtime did not tell.
  uint64_t is_final;       // Otherwise a later reading may replace this one.
};

// For kernels with the vendor's probes.
struct ProbeSettings {
  char layout[32];  // Empty if none is known.
  char why_no_layout[1024];
  uint64_t slot_mib;
  uint64_t budget_mib;
};

struct StopControls {
  uint64_t timeout_seconds;  // 0 for none.
  std::atomic<uint64_t> launches_ended;
  std::atomic<bool> has_timed_out;
  std::atomic<uint64_t> requests;  // The collector adds one to have every buffer read.
};

struct CaptureControls {
  char name[1024];  // Empty if no launch is to be captured.
  std::atomic<uint64_t> matched;
};

struct SharedMemory {
  static constexpr uint32_t kRings = 1024;
  static constexpr uint32_t kStackIds = 512;

  // Every descendant maps these two. Only one that uses the NPU maps the rest.
  uint64_t magic;
  Inheritance inheritance;

  uint64_t salt;  // For the hashes of keys. It never enters the trace.
  LaunchControls controls;
  ProbeSettings probes;
  CaptureControls capture;
  alignas(64) StopControls stop;
  alignas(64) std::atomic<uint64_t> call_counter;
  alignas(64) std::atomic<uint32_t> id_counter;
  std::atomic<uint32_t> rings_ever_used;
  std::atomic<uint64_t> lost_calls;
  std::atomic<bool> user_was_told;
  Ring rings[kRings];
  probes::PagePool pool;
};

}  // namespace npusan::recorder
