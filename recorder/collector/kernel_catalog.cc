#include "recorder/collector/kernel_catalog.h"

#include <bit>

#include "probes/page_pool.h"

namespace npusan::recorder {

ProbedImage::ProbedImage(std::string_view elf)
    : manifest_(Manifest::FromText(FindSection(elf, probes::kManifestSection).value_or(""))),
      symbolizer_(Symbolizer::ForImage(std::string(elf))) {}

uint32_t ProbedImage::SiteOf(std::span<const uint64_t> key, TraceWriter& writer) {
  const auto found = sites_.find(absl::Span<const uint64_t>(key.data(), key.size()));
  if (found != sites_.end()) return found->second;
  std::vector<Frame> frames;
  for (const uint64_t address : key.subspan(1)) {
    for (SourceFrame& source : symbolizer_.Resolve(address)) {
      const bool library =
          source.file.empty() || IsLibraryFile(source.file, manifest_.library_roots);
      frames.push_back({std::move(source.function), std::move(source.file), source.line,
                        source.column, library});
    }
  }
  const auto header = std::bit_cast<probes::RecordHeader>(key[0]);
  const auto type = [&](int index) { return static_cast<Type>(header.types >> 5 * index & 31); };
  const uint32_t site = writer.AddInstructionSite(header.op, {type(0), type(1), type(2)},
                                                  header.operands, writer.AddStack(frames));
  sites_.emplace(std::vector(key.begin(), key.end()), site);
  return site;
}

void KernelCatalog::AddImage(uint64_t id, std::string_view elf) {
  images_[id] = std::make_unique<ProbedImage>(elf);
  while (auto waiting = waiting_.extract(id))
    AddKernel(waiting.mapped().id, id, waiting.mapped().symbol);
}

void KernelCatalog::AddKernel(uint64_t id, uint64_t image, std::string_view symbol) {
  KernelInfo info{Demangled(std::string(symbol))};
  if (image != 0) {
    const auto found = images_.find(image);
    if (found == images_.end()) {
      waiting_.emplace(image, Waiting{id, std::string(symbol)});
      return;
    }
    const Manifest& manifest = found->second->manifest();
    if (const Manifest::Kernel* kernel = manifest.Find(symbol)) {
      info = {info.name, true, kernel->cubes_per_block, kernel->vectors_per_block,
              manifest.auto_sync ? KernelInfo::AutoSync::kAssumed : KernelInfo::AutoSync::kOff};
      image_of_kernel_[id] = found->second.get();
    }
  }
  writer_.AddKernel(id, info);
}

ProbedImage* KernelCatalog::ImageOfLaunch(uint64_t launch) {
  const auto kernel = kernel_of_launch_.find(launch);
  return kernel == kernel_of_launch_.end() ? nullptr : image_of_kernel_[kernel->second];
}

}  // namespace npusan::recorder
