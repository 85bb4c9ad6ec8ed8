#include "recorder/collector/buffer_collector.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace npusan::recorder {
namespace {

std::string Advice() {
  return absl::StrCat(". Name the layout of the toolkit that built it with --probe-layout (",
                      vendor::LayoutNames(), ")");
}

std::string WroteNothing(const ProbeSettings& settings) {
  return absl::StrCat("its probes wrote nothing in the layout ", settings.layout, Advice());
}

}  // namespace

void BufferCollector::Take() {
  for (BufferReading& reading : ready_) {
    const uint64_t launch = reading.about.launch;
    if (written_.contains(launch)) continue;
    if (reading.about.is_final == 0) {
      unfinished_[launch] = std::move(reading);
      continue;
    }
    written_.insert(launch);
    unfinished_.erase(launch);
    Write(reading);
  }
  // A return may come from another thread than its reading, and so arrive first.
  std::erase_if(returned_, [&](const BufferMessage& about) {
    const bool is_written = written_.contains(about.launch);
    if (is_written) WriteReturn(about);
    return is_written;
  });
  ready_ = std::exchange(arrived_, {});
}

void BufferCollector::Write(const BufferReading& reading) {
  const KernelCatalog::Probed* kernel = kernels_.Find(reading.about.kernel);
  const vendor::Layout* layout = vendor::FindLayout(settings_.layout);
  if (kernel == nullptr || layout == nullptr) return;
  const KernelInfo& info = kernel->info;
  const LaunchShape shape{static_cast<uint32_t>(reading.about.blocks), info.cubes_per_block,
                          info.vectors_per_block};
  const auto refuse = [&](const std::string& why) { faults_.emplace(info.name, why); };
  std::vector<vendor::Slot> slots;
  bool has_records = false;
  // One slot that contradicts the layout casts doubt on all.
  for (const auto& [ending, bytes] : reading.slots) {
    if (bytes.size() < layout->slot_head_bytes) return refuse("the device could not be read");
    const std::string_view all = bytes;
    const uint32_t core = slots.size();
    const vendor::Slot& slot = slots.emplace_back(vendor::ParseSlot(
        *layout, {all.substr(0, layout->slot_head_bytes), all.substr(layout->slot_head_bytes),
                  shape.KindOf(core), shape.IndexOf(core), ending}));
    if (!slot.refusal.empty()) return refuse(slot.refusal + Advice());
    has_records |= slot.counters.records_seen != 0;
    if (slot.is_truncated && slot.counters.mib_needed() > settings_.slot_mib &&
        ending != vendor::Ending::kRunning) {
      mib_needed_[info.name] = std::max(mib_needed_[info.name], slot.counters.mib_needed());
    }
  }
  if (!has_records) {
    if (slots[0].ending == vendor::Ending::kReturned) return refuse(WroteNothing(settings_));
    silent_.insert(reading.about.launch);
    return;
  }
  for (uint32_t core = 0; core < slots.size(); ++core) {
    kernel->image->AddSlot(*layout, reading.about, core, slots[core], kernel->unrecorded_access);
  }
}

void BufferCollector::WriteReturn(const BufferMessage& about) {
  const KernelCatalog::Probed* kernel = kernels_.Find(about.kernel);
  if (kernel == nullptr) return;
  if (silent_.erase(about.launch) != 0) faults_.emplace(kernel->info.name, WroteNothing(settings_));
  kernel->image->AddReturn(about.launch);
}

std::vector<std::string> BufferCollector::Finish() {
  while (!ready_.empty() || !arrived_.empty()) Take();
  for (const auto& [launch, reading] : unfinished_) Write(reading);
  std::vector<std::string> losses;
  losses.reserve(faults_.size() + 1);
  for (const auto& [kernel, why] : faults_) {
    losses.push_back(absl::StrCat("a launch of ", kernel, " has no records, because ", why));
  }
  if (mib_needed_.empty()) return losses;
  const auto most =
      std::ranges::max_element(mib_needed_, {}, [](const auto& entry) { return entry.second; });
  losses.push_back(
      absl::StrCat("the buffer of ",
                   absl::StrJoin(mib_needed_, " and of ",
                                 [](std::string* out, const auto& entry) { *out += entry.first; }),
                   " was full at ", settings_.slot_mib,
                   " MiB for each core; record again with --buffer-size ", most->second));
  return losses;
}

}  // namespace npusan::recorder
