// Turns the pages that probes fill into the trace's instructions.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "common/trace/core_writer.h"
#include "probes/page_pool.h"
#include "recorder/collector/kernel_catalog.h"

namespace npusan::recorder {

class PageCollector {
 public:
  PageCollector(probes::PagePool& pool, TraceWriter& writer, KernelCatalog& kernels)
      : pool_(pool), writer_(writer), kernels_(kernels) {}

  // Notes which pages are ready. Drain the rings between this and Take(), so that their launches
  // are known. At the end of a recording, pages that were never handed over count too.
  void Find(bool is_end);
  void Take();
  // Writes what remains of cores that never ended.
  void Finish();

  // Whether any core ran with --check-nan.
  bool saw_nan_check() const { return saw_nan_check_; }

 private:
  static constexpr int kRecentBits = 10;

  struct CoreStream {
    explicit CoreStream(TraceWriter& writer) : events(writer) {}

    ProbedImage* image = nullptr;
    std::vector<uint64_t> unread;  // The start of a record that goes on in the next page.
    CoreWriter events;
  };
  using Key = std::pair<uint64_t, uint32_t>;  // Launch and core.

  // Spares most records the look-up in their image's table of sites.
  struct RecentSite {
    static constexpr size_t kMostFrames = 13;

    const ProbedImage* image = nullptr;
    uint64_t header = 0;
    uint32_t site = 0;
    std::array<uint64_t, kMostFrames> frames{};
  };

  CoreStream& StreamOf(const probes::Page& page);
  void TakeWords(std::span<const uint64_t> words, CoreStream& stream);
  // Returns what follows the last whole record.
  std::span<const uint64_t> TakeRecords(std::span<const uint64_t> words, CoreStream& stream);
  uint32_t SiteOf(ProbedImage& image, uint64_t header, std::span<const uint64_t> frames);
  uint32_t LookUp(ProbedImage& image, uint64_t header, std::span<const uint64_t> frames,
                  RecentSite& recent);

  probes::PagePool& pool_;
  TraceWriter& writer_;
  KernelCatalog& kernels_;
  std::vector<std::pair<uint64_t, probes::Page*>> found_;  // With their serials.
  bool saw_nan_check_ = false;
  std::vector<RecentSite> recent_sites_ = std::vector<RecentSite>(1 << kRecentBits);
  std::map<Key, CoreStream> streams_;
  // Of cores that have ended. Allocating an encoder costs more than a small launch's records.
  std::vector<decltype(streams_)::node_type> spare_streams_;
  absl::flat_hash_map<Key, uint64_t> executions_;  // So far, of launches that may repeat.
};

}  // namespace npusan::recorder
