// The tools and files that a build for the simulator uses.
#pragma once

#include <filesystem>
#include <map>

#include "absl/status/status.h"
#include "simulator/compiler/job.h"
#include "simulator/compiler/words.h"
#include "simulator/plugin/kernel_facts.h"

namespace npusan::compiler {

enum class Pass { kHost, kVector, kCube };

std::string NameOf(Pass pass);

// The folder of the simulator's libraries and headers.
std::filesystem::path RuntimeFolder();

// A program of the LLVM that the plugin was built against.
std::string LlvmTool(const std::string& name);

// Runs a tool to its end, with a log in `folder`.
absl::Status RunTool(const Words& words, const std::filesystem::path& folder);

Words Linker(const std::filesystem::path& output);

// clang with the flags of all code, whether it starts from source or from bitcode.
Words Compiler();

// Runs `compiler` with the plugin. It makes ObjectOf(pass, folder) and what ReadFacts reads.
Job StartPass(const Words& compiler, Pass pass, const std::filesystem::path& folder,
              const std::string& image_symbol = "");
std::filesystem::path ObjectOf(Pass pass, const std::filesystem::path& folder);
std::vector<plugin::KernelFacts> ReadFacts(Pass pass, const std::filesystem::path& folder);

// Makes `object`, which holds `file` between the symbols `symbol` + "_start" and "_end". With no
// symbol, the bytes go in a section that linking drops.
absl::Status Embed(const std::filesystem::path& file, const std::string& symbol,
                   const std::filesystem::path& object);

}  // namespace npusan::compiler
