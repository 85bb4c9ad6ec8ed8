#include "simulator/compiler/toolchain.h"

#include <fstream>
#include <iterator>
#include <sstream>

#include "simulator/compiler/header_cache.h"

namespace npusan::compiler {

namespace fs = std::filesystem;

std::string NameOf(Pass pass) {
  return pass == Pass::kHost ? "host" : pass == Pass::kVector ? "vector" : "cube";
}

fs::path RuntimeFolder() { return InstallRoot() / "lib/npusan/simulator"; }

std::string LlvmTool(const std::string& name) { return NPUSAN_LLVM_TOOLS "/" + name; }

absl::Status RunTool(const Words& words, const fs::path& folder) {
  return Job({words}, folder / "log").Finish(true);
}

Words Linker(const fs::path& output) {
  return {LlvmTool("clang++"), "--ld-path=" + LlvmTool("ld.lld"), "-L" + RuntimeFolder().string(),
          "-o", output};
}

Words Compiler() {
  return {LlvmTool("clang++"), "-c", "-O1", "-fPIC", "-fno-optimize-sibling-calls"};
}

Job StartPass(const Words& compiler, Pass pass, const fs::path& folder,
              const std::string& image_symbol) {
  Words words =
      compiler + Words{"-fpass-plugin=" + (RuntimeFolder() / "libnpusan_plugin.so").string(), "-o",
                       ObjectOf(pass, folder)};
  if (pass != Pass::kHost) {
    // Each access must keep its own source line and its place in the order.
    words = words + Words{"-fno-vectorize",
                          "-fno-slp-vectorize",
                          "-fno-unroll-loops",
                          "-mllvm=-sink-common-insts=false",
                          "-mllvm=-hoist-common-insts=false",
                          "-mllvm=-simplifycfg-merge-cond-stores=false"};
  }
  const std::optional<HeaderCache> cache = HeaderCache::For(words, folder.parent_path());
  return {{words,
           {{"NPUSAN_PASS", NameOf(pass)},
            {"NPUSAN_IMAGE", image_symbol},
            {"NPUSAN_FACTS", folder / (NameOf(pass) + ".facts")}}},
          folder / (NameOf(pass) + ".log"),
          [cache](const Command& command) { return cache && cache->Compile(command); }};
}

fs::path ObjectOf(Pass pass, const fs::path& folder) { return folder / (NameOf(pass) + ".o"); }

std::vector<plugin::KernelFacts> ReadFacts(Pass pass, const fs::path& folder) {
  std::ifstream in(folder / (NameOf(pass) + ".facts"));
  return {std::istream_iterator<plugin::KernelFacts>(in), {}};
}

absl::Status Embed(const fs::path& file, const std::string& symbol, const fs::path& object) {
  std::ostringstream assembly;
  const auto label = [&](const char* end) {
    if (symbol.empty()) return;
    const std::string name = symbol + end;
    assembly << ".globl " << name << "\n.hidden " << name << '\n' << name << ":\n";
  };
  assembly << (symbol.empty() ? ".section .npusan.device_code,\"e\"\n"
                              : ".section .rodata\n.balign 16\n");
  label("_start");
  assembly << ".incbin " << file << '\n';
  label("_end");
  assembly << ".section .note.GNU-stack,\"\",%progbits\n";
  const fs::path source = object.string() + ".s";
  NPUSAN_RETURN_IF_ERROR(WriteFile(source, assembly.str()));
  return RunTool({LlvmTool("clang"), "-c", source, "-o", object}, object.parent_path());
}

}  // namespace npusan::compiler
