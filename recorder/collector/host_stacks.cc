#include "recorder/collector/host_stacks.h"

#include <algorithm>

#include "common/image/manifest.h"

namespace npusan::recorder {
namespace {

// A cross compiler, or one from conda, has its standard library in a place of its own. The calls of
// mstx and of watches are inline functions of headers, which are no more the user's than a library.
bool IsLibrarySource(std::string_view file) {
  return IsLibraryFile(file, {}) || file.find("/include/c++/") != std::string_view::npos ||
         file.find("/include/mstx/") != std::string_view::npos || file.ends_with("/npusan_watch.h");
}

}  // namespace

uint32_t HostStacks::Add(std::span<const uint64_t> addresses, AddressSpace& space) {
  const auto [stack, is_new] = space.stacks.try_emplace({addresses.begin(), addresses.end()});
  if (is_new) stack->second = writer_.AddStack(Resolve(addresses, space));
  return stack->second;
}

Symbolizer& HostStacks::SymbolizerOf(const Module& module) {
  std::unique_ptr<Symbolizer>& symbolizer = symbolizers_[module.build_id + module.path];
  if (symbolizer == nullptr) {
    symbolizer = std::make_unique<Symbolizer>(Symbolizer::ForFile(module.path));
    // A file that was rebuilt since it was loaded would give wrong lines.
    if (symbolizer->BuildId() != module.build_id) {
      symbolizer = std::make_unique<Symbolizer>(Symbolizer::ForImage(""));
    }
  }
  return *symbolizer;
}

std::vector<Frame> HostStacks::Resolve(std::span<const uint64_t> addresses,
                                       const AddressSpace& space) {
  std::vector<Frame> frames;
  for (const uint64_t address : addresses) {
    const auto found = space.modules.lower_bound(address);
    if (found == space.modules.end() || address < found->second.first) continue;
    const Module& module = found->second;
    for (SourceFrame& source : SymbolizerOf(module).Resolve(address - module.base)) {
      Frame frame{std::move(source.function), source.file.empty() ? module.path : source.file,
                  source.line, source.column};
      // Without this, all calls from a module that lacks debug information would be one place.
      if (source.file.empty()) frame.function += "+" + std::to_string(address - module.base);
      frame.library = IsLibrarySource(frame.file);
      frames.push_back(std::move(frame));
    }
  }
  const auto is_user_source = [](const Frame& frame) { return frame.line != 0 && !frame.library; };
  if (std::ranges::any_of(frames, is_user_source)) {
    for (Frame& frame : frames) frame.library = !is_user_source(frame);
  }
  return frames;
}

}  // namespace npusan::recorder
