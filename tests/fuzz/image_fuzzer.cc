// A kernel's ELF: its sections, our manifest, the vendor's metadata and the debug information.
#include "common/image/device_image.h"
#include "common/image/manifest.h"
#include "common/symbols/symbolizer.h"
#include "probes/page_pool.h"
#include "tests/fuzz/fuzzing.h"

namespace npusan::fuzz {
namespace {

void ReadManifest(std::string_view text) {
  const std::string written = Manifest::FromText(text).ToText();
  Require(written.starts_with("auto-sync "), "any text gives a manifest");
}

void ReadImage(std::string_view elf) {
  ReadManifest(FindSection(elf, probes::kManifestSection).value_or(""));
  Symbolizer symbolizer = Symbolizer::ForImage(std::string(elf));
  symbolizer.BuildId();
  for (const auto& [name, kernel] : ParseDeviceImage(elf).kernels) {
    Require(kernel.cores.cubes <= 1 && kernel.cores.vectors <= 2, "a block fits the chip");
    Demangled(name);
    Require(!symbolizer.Resolve(kernel.entry + 4).empty(), "every address has a frame");
  }
}

// Few mutations of a whole file leave a section changed and in its place.
void ReadSection(std::string_view contents) {
  ReadManifest(contents);
  DeviceKernel kernel;
  device_image::ReadMetadata({contents}, kernel);
  std::map<uint64_t, std::string> files;
  device_image::ReadFileMapping({contents}, files);
}

}  // namespace
}  // namespace npusan::fuzz

NPUSAN_FUZZ_TARGET(input) {
  input.starts_with(ELFMAG) ? npusan::fuzz::ReadImage(input) : npusan::fuzz::ReadSection(input);
}
