#include "recorder/collector/kernel_catalog.h"

#include <algorithm>
#include <array>
#include <bit>

#include "common/vendor/unrecorded_access.h"
#include "probes/page_pool.h"
#include "recorder/collector/unprobed_builtins.h"

namespace npusan::recorder {

namespace {

// The kernel may have been built on another machine, so the toolkit is known by its folders' names.
bool IsInToolkit(std::string_view file) {
  return std::ranges::any_of(
      std::array{"/tikcfw/", "/ascendc/include/", "/ascendc/impl/", "/asc/include/", "/asc/impl/",
                 "/ccec_compiler/", "/bisheng_compiler/"},
      [&](const char* folder) { return file.find(folder) != std::string_view::npos; });
}

}  // namespace

ProbedImage::ProbedImage(std::string_view elf, TraceWriter& writer)
    : writer_(writer),
      manifest_(Manifest::FromText(FindSection(elf, probes::kManifestSection).value_or(""))),
      device_(ParseDeviceImage(elf)),
      symbolizer_(Symbolizer::ForImage(std::string(elf))) {
  if (!has_vendor_probes()) return;
  if (elf.find(vendor::kBypassingFunction) != std::string_view::npos) {
    unrecorded_accesses_ = symbolizer_.FindCodeOf(vendor::kBypassingFunction);
  }
  // The library's own uses are in calls that have records of their own.
  std::set<std::string> files = symbolizer_.SourceFiles();
  std::erase_if(files, [&](const std::string& file) { return FrameOf({"", file}).library; });
  unrecorded_accesses_.merge(symbolizer_.FindCodeAt(FindUnprobedBuiltins(files)));
}

std::optional<uint32_t> ProbedImage::FindUnrecordedAccess(std::string_view kernel) {
  for (const auto& [symbol, address] : unrecorded_accesses_) {
    // Any kernel may call a function that was not inlined.
    if (WithoutHalf(symbol) == kernel || !device_.kernels.contains(WithoutHalf(symbol))) {
      return StackOf({.pc = address});
    }
  }
  return std::nullopt;
}

Frame ProbedImage::FrameOf(SourceFrame source) const {
  const bool library = source.file.empty() || IsLibraryFile(source.file, manifest_.library_roots) ||
                       (has_vendor_probes() && IsInToolkit(source.file));
  const bool is_tensor_interface = IsUnder(source.file, manifest_.tensor_roots);
  return {std::move(source.function), std::move(source.file), source.line, source.column, library,
          is_tensor_interface};
}

void ProbedImage::AddFrames(uint64_t return_address, std::vector<Frame>& frames) {
  for (SourceFrame& source : symbolizer_.Resolve(return_address)) {
    frames.push_back(FrameOf(std::move(source)));
  }
  frames.back().is_noinline = symbolizer_.SectionOf(return_address - 1) == kNoinlineSection;
}

// A record has the address of its instruction, and for want of debug information its file and line.
uint32_t ProbedImage::StackOf(const vendor::Location& location) {
  std::vector<Frame> frames;
  AddFrames(location.pc + 1, frames);
  const auto file = device_.files.find(location.file);
  if (frames[0].line == 0 && file != device_.files.end()) {
    frames[0] = FrameOf({frames[0].function, file->second, static_cast<uint32_t>(location.line)});
  } else if (frames[0].file.empty()) {
    // Otherwise all such instructions would be one place.
    frames[0].function += "+" + std::to_string(location.pc);
  }
  return writer_.AddStack(frames);
}

void ProbedImage::AddSlot(const vendor::Layout& layout, const BufferMessage& about, uint32_t core,
                          const vendor::Slot& slot, std::optional<uint32_t> unrecorded_access) {
  if (!slots_) {
    slots_.emplace(writer_, layout, [this](const vendor::Location& at) { return StackOf(at); });
  }
  slots_->Add(about.launch, core, slot, about.image_address, unrecorded_access);
}

uint32_t ProbedImage::SiteOf(std::span<const uint64_t> key) {
  const auto found = sites_.find(absl::Span<const uint64_t>(key.data(), key.size()));
  if (found != sites_.end()) return found->second;
  std::vector<Frame> frames;
  for (const uint64_t address : key.subspan(1)) AddFrames(address, frames);
  const auto header = std::bit_cast<probes::RecordHeader>(key[0]);
  const auto type = [&](int index) { return static_cast<Type>(header.types >> 5 * index & 31); };
  const uint32_t site =
      writer_.AddInstructionSite(header.op, {type(0), type(1), type(2)}, header.operands,
                                 writer_.AddStack(frames), header.argument);
  sites_.emplace(std::vector(key.begin(), key.end()), site);
  return site;
}

void KernelCatalog::AddImage(uint64_t id, std::string_view elf) {
  images_[id] = std::make_unique<ProbedImage>(elf, writer_);
  while (auto waiting = waiting_.extract(id)) {
    AddKernel(waiting.mapped().id, id, waiting.mapped().cores, waiting.mapped().symbol);
  }
}

void KernelCatalog::AddKernel(uint64_t id, uint64_t image, BlockCores cores,
                              std::string_view symbol) {
  KernelInfo info{Demangled(std::string(symbol))};
  if (image != 0) {
    const auto found = images_.find(image);
    if (found == images_.end()) {
      waiting_.emplace(image, Waiting{id, cores, std::string(symbol)});
      return;
    }
    ProbedImage& probed = *found->second;
    const Manifest::Kernel* listed = probed.manifest().Find(symbol);
    if (listed != nullptr ? listed->has_probes : probed.has_vendor_probes()) {
      using AutoSync = KernelInfo::AutoSync;
      info = {info.name, true, cores.cubes, cores.vectors,
              listed == nullptr             ? AutoSync::kRecorded
              : probed.manifest().auto_sync ? AutoSync::kAssumed
                                            : AutoSync::kOff};
      if (probed.has_vendor_probes()) info.probe_layout = layout_;
      probed_[id] = {info, &probed, probed.FindUnrecordedAccess(symbol)};
    }
  }
  writer_.AddKernel(id, info);
}

const KernelCatalog::Probed* KernelCatalog::Find(uint64_t kernel) const {
  const auto found = probed_.find(kernel);
  return found == probed_.end() ? nullptr : &found->second;
}

ProbedImage* KernelCatalog::ImageOfLaunch(uint64_t launch) {
  const auto kernel = kernel_of_launch_.find(launch);
  const Probed* probed = kernel == kernel_of_launch_.end() ? nullptr : Find(kernel->second);
  return probed == nullptr ? nullptr : probed->image;
}

}  // namespace npusan::recorder
