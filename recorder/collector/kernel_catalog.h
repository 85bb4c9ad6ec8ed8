// The kernel images, kernels and launches that the hooks have announced.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "common/host/manifest.h"
#include "common/symbols/symbolizer.h"
#include "common/trace/trace_writer.h"

namespace npusan::recorder {

// An ELF with our probes.
class ProbedImage {
 public:
  explicit ProbedImage(std::string_view elf);

  const Manifest& manifest() const { return manifest_; }
  // `key` is a record's header without its list's length, then its return addresses.
  uint32_t SiteOf(std::span<const uint64_t> key, TraceWriter& writer);

 private:
  struct KeyHash : absl::Hash<absl::Span<const uint64_t>> {
    using is_transparent = void;
  };
  struct KeyEqual : std::equal_to<absl::Span<const uint64_t>> {
    using is_transparent = void;
  };

  Manifest manifest_;
  Symbolizer symbolizer_;
  absl::flat_hash_map<std::vector<uint64_t>, uint32_t, KeyHash, KeyEqual> sites_;
};

// Announcements of different threads may arrive in any order.
class KernelCatalog {
 public:
  explicit KernelCatalog(TraceWriter& writer) : writer_(writer) {}

  void AddImage(uint64_t id, std::string_view elf);
  // `image` is 0 for a kernel without probes.
  void AddKernel(uint64_t id, uint64_t image, std::string_view symbol);
  void AddLaunch(uint64_t launch, uint64_t kernel, bool may_repeat) {
    kernel_of_launch_[launch] = kernel;
    if (may_repeat) repeating_.insert(launch);
  }

  ProbedImage* ImageOfLaunch(uint64_t launch);
  // Whether a graph may hold the launch, and so run it again.
  bool MayRepeat(uint64_t launch) const { return repeating_.contains(launch); }

 private:
  struct Waiting {
    uint64_t id;
    std::string symbol;
  };

  TraceWriter& writer_;
  std::map<uint64_t, std::unique_ptr<ProbedImage>> images_;
  std::multimap<uint64_t, Waiting> waiting_;  // By image.
  absl::flat_hash_map<uint64_t, ProbedImage*> image_of_kernel_;
  absl::flat_hash_map<uint64_t, uint64_t> kernel_of_launch_;
  absl::flat_hash_set<uint64_t> repeating_;
};

}  // namespace npusan::recorder
