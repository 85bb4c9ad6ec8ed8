#include "common/trace/trace.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/system/files.h"

namespace npusan {

absl::StatusOr<std::unique_ptr<Trace>> Trace::Open(const std::filesystem::path& path) {
  auto file = ReadFile(path);
  if (!file.ok()) return file.status();
  auto trace = Parse(*std::move(file));
  if (trace.ok()) return trace;
  return absl::Status(trace.status().code(),
                      absl::StrCat(path.string(), " ", trace.status().message()));
}

const KernelInfo& Trace::KernelOf(const HostCall& launch) const {
  static const KernelInfo unknown{"an unknown kernel"};
  const auto found = launch.list.empty() ? kernels.end() : kernels.find(launch.list[0]);
  return found == kernels.end() ? unknown : found->second;
}

std::span<const IndexEntry> Trace::IndexOf(uint64_t launch) const {
  const auto launch_of = [](const IndexEntry& entry) { return entry.first.launch; };
  const auto found = std::ranges::equal_range(index, launch, {}, launch_of);
  return {found.begin(), found.end()};
}

}  // namespace npusan
