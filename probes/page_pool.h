// The buffer that probes fill and the collector drains while kernels run. It is host memory mapped
// to the device, so what a core has recorded survives a hang or a crash of the program.
// Freestanding C++17.
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

namespace npusan::probes {

constexpr uint64_t kPoolMagic = 0x316e6173'75706e00;
// A kernel's ELF has this section if it was built with these probes. See common/image/manifest.h.
constexpr char kManifestSection[] = ".npusan.probes";

// A core's records are one stream of words, cut into pages wherever a page is full.
struct Page {
  static constexpr uint32_t kWords = 4096 - 4;

  uint64_t launch;
  uint32_t core;
  uint32_t number;  // Among the pages of this core in this launch.
  uint32_t used;    // Words. Stored with release order after each record.
  uint32_t is_last;
  uint64_t serial;  // How many pages of the pool were taken before this one.
  uint64_t words[kWords];
};
static_assert(sizeof(Page) == 32768, "device and host must agree on this layout");

enum PageState : uint32_t { kFree, kFilling, kFull };

struct PagePool {
  static constexpr uint32_t kPages = 4096;
  // Waking the collector costs as much as encoding a page, so cores let it sleep until this many
  // are full. A core's last page mostly holds little.
  static constexpr uint32_t kFullToWake = 16;
  static constexpr uint32_t kFullToWakeAtEnd = 160;
  // Beyond this, a core that has filled a page pauses once. It takes longer to map a fresh page
  // than to fill one that has come back.
  static constexpr uint32_t kFullToPause = 64;
  // Beyond this, every core waits.
  static constexpr uint32_t kMostFull = 256;

  uint64_t magic;
  // The collector holds a robust mutex here, whose first word loses its owner when that dies.
  alignas(64) uint32_t lifeline[16];
  alignas(64) uint64_t doorbell[4];  // See common/process/doorbell.h.
  alignas(64) uint32_t full_pages;
  uint32_t pages_ever_used;
  uint64_t pages_taken;
  alignas(64) uint32_t states[kPages];
  alignas(4096) Page pages[kPages];

  uint32_t backlog() const { return __atomic_load_n(&full_pages, __ATOMIC_RELAXED); }
  bool has_reader() const {
    return (__atomic_load_n(&lifeline[0], __ATOMIC_RELAXED) & 0x3fffffff) != 0;
  }
};

// The words that the recorder puts after a kernel's arguments, at the next multiple of 8 bytes.
// They are zero when nothing records.
struct LaunchWords {
  PagePool* pool;
  uint64_t launch;
};

// A record is this word, then return addresses (innermost first, as offsets in the kernel's ELF),
// operands and list.
struct RecordHeader {
  uint64_t op : 12;
  uint64_t argument : 6;  // As in the trace's sites.
  uint64_t types : 15;    // Three of 5 bits.
  uint64_t frames : 6;
  uint64_t operands : 5;
  uint64_t list : 20;
};
static_assert(sizeof(RecordHeader) == 8, "device and host must agree on this layout");

}  // namespace npusan::probes
