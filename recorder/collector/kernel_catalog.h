// The kernel images, kernels and launches that the hooks have announced.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "common/image/device_image.h"
#include "common/image/manifest.h"
#include "common/symbols/symbolizer.h"
#include "common/trace/trace_writer.h"
#include "common/vendor/slot_collector.h"
#include "recorder/shared_memory.h"

namespace npusan::recorder {

// An ELF with our probes or the vendor's.
class ProbedImage {
 public:
  ProbedImage(std::string_view elf, TraceWriter& writer);

  const Manifest& manifest() const { return manifest_; }
  bool has_vendor_probes() const { return device_.has_vendor_probes; }
  // `key` is a record's header without its list's length, then its return addresses.
  uint32_t SiteOf(std::span<const uint64_t> key);
  // The stack of one access in this kernel that the vendor's probes do not record.
  std::optional<uint32_t> FindUnrecordedAccess(std::string_view kernel);
  void AddSlot(const vendor::Layout& layout, const BufferMessage& about, uint32_t core,
               const vendor::Slot& slot, std::optional<uint32_t> unrecorded_access);
  void AddReturn(uint64_t launch) {
    if (slots_) slots_->AddReturn(launch);
  }

 private:
  void AddFrames(uint64_t return_address, std::vector<Frame>& frames);
  uint32_t StackOf(const vendor::Location& location);
  Frame FrameOf(SourceFrame source) const;

  struct KeyHash : absl::Hash<absl::Span<const uint64_t>> {
    using is_transparent = void;
  };
  struct KeyEqual : std::equal_to<absl::Span<const uint64_t>> {
    using is_transparent = void;
  };

  TraceWriter& writer_;
  Manifest manifest_;
  DeviceImage device_;
  Symbolizer symbolizer_;
  std::map<std::string, uint64_t, std::less<>> unrecorded_accesses_;  // By symbol.
  std::optional<vendor::SlotCollector> slots_;
  absl::flat_hash_map<std::vector<uint64_t>, uint32_t, KeyHash, KeyEqual> sites_;
};

// Announcements of different threads may arrive in any order.
class KernelCatalog {
 public:
  struct Probed {
    KernelInfo info;
    ProbedImage* image;
    std::optional<uint32_t> unrecorded_access;
  };

  // `layout` is that of the vendor's probes.
  KernelCatalog(TraceWriter& writer, std::string layout)
      : writer_(writer), layout_(std::move(layout)) {}

  void AddImage(uint64_t id, std::string_view elf);
  // `image` is 0 for a kernel without probes.
  void AddKernel(uint64_t id, uint64_t image, BlockCores cores, std::string_view symbol);
  void AddLaunch(uint64_t launch, uint64_t kernel, bool may_repeat) {
    kernel_of_launch_[launch] = kernel;
    if (may_repeat) repeating_.insert(launch);
  }

  // Null for a kernel without probes.
  const Probed* Find(uint64_t kernel) const;
  ProbedImage* ImageOfLaunch(uint64_t launch);
  // Whether a graph may hold the launch, and so run it again.
  bool MayRepeat(uint64_t launch) const { return repeating_.contains(launch); }

 private:
  struct Waiting {
    uint64_t id;
    BlockCores cores;
    std::string symbol;
  };

  TraceWriter& writer_;
  std::string layout_;
  std::map<uint64_t, std::unique_ptr<ProbedImage>> images_;
  std::multimap<uint64_t, Waiting> waiting_;  // By image.
  std::map<uint64_t, Probed> probed_;
  absl::flat_hash_map<uint64_t, uint64_t> kernel_of_launch_;
  absl::flat_hash_set<uint64_t> repeating_;
};

}  // namespace npusan::recorder
