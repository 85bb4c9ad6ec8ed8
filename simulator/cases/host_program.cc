#include "simulator/cases/host_program.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "common/system/files.h"
#include "simulator/cases/refusal.h"
#include "simulator/compiler/driver.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;

std::string Quoted(const std::string& text) { return '"' + absl::CEscape(text) + '"'; }

class ProgramText {
 public:
  ProgramText(const std::string& case_file, const CaseMemory& memory)
      : tensors_(memory.tensors()),
        text_(absl::StrCat("#include <npusan/operator/host.h>\nBlock blocks[",
                           memory.blocks().size() + 1, "];\n#line 1 ",
                           Quoted(fs::absolute(case_file).lexically_normal()),
                           "\nint main(int, char** words) {\n")) {}

  template <typename... Rest>
  void CallOn(const PlacedTensor* tensor, const Field& at, const char* function, size_t block,
              const Rest&... rest) {
    const std::string indent(tensor == nullptr ? 0 : tensor - tensors_.data() + 1, ' ');
    absl::StrAppend(&text_, "#line ", at.line(), "\n", indent, function, "(blocks[", block, "]");
    (absl::StrAppend(&text_, ", ", Spelled(rest)), ...);
    text_ += ");\n";
  }

  template <typename... Rest>
  void Call(const Field& at, const char* function, size_t block, const Rest&... rest) {
    const auto tensor = std::ranges::find(
        tensors_, block, [](const PlacedTensor& placed) { return placed.address.block; });
    CallOn(tensor == tensors_.end() ? nullptr : &*tensor, at, function, block, rest...);
  }

  void Point(const Field& at, size_t block, const std::vector<Pointer>& pointers) {
    for (const Pointer& pointer : pointers) {
      Call(at, "Point", block, pointer.at, absl::StrCat("blocks[", pointer.target.block, "]"),
           pointer.target.offset);
    }
  }

  std::string Finish(const fs::path& folder) const {
    Must(WriteFile(folder / "numbers", {reinterpret_cast<const char*>(numbers_.data()),
                                        numbers_.size() * sizeof(uint64_t)}));
    return text_ + "}\n";
  }

 private:
  static std::string Spelled(std::string code) { return code; }
  std::string Spelled(uint64_t number) {
    numbers_.push_back(number);
    return absl::StrCat("numbers[", numbers_.size() - 1, "]");
  }

  const std::vector<PlacedTensor>& tensors_;
  std::string text_;
  std::vector<uint64_t> numbers_;
};

}  // namespace

fs::path OutputFile(const fs::path& folder, size_t tensor) {
  return folder / absl::StrCat("output", tensor);
}

std::string PrepareHostProgram(const CaseMemory& memory, const CaseLaunch& launch,
                               const fs::path& folder) {
  const std::vector<Block>& blocks = memory.blocks();
  const size_t arguments = blocks.size();
  const Field& at_launch = *launch.blocks;
  ProgramText text(at_launch.file(), memory);
  const auto load = [&](const Field& at, size_t block, const std::string& contents) {
    const std::string name = absl::StrCat("block", block);
    Must(WriteFile(folder / name, contents));
    text.Call(at, "Load", block, Quoted(name));
  };
  text.Call(at_launch, "Start", arguments, std::string("words"));
  // A kernel's part of the workspace starts 16 MiB in, however small that is. With the workspace
  // last, that place is in no other block.
  std::vector<size_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t block) { return !blocks[block].contents; });
  for (const size_t block : order) {
    text.Call(*blocks[block].field, "Allocate", block, std::max<uint64_t>(blocks[block].size, 1));
  }
  for (size_t index = 0; index < blocks.size(); ++index) {
    const Block& block = blocks[index];
    if (!block.contents) continue;
    load(*block.field, index, *block.contents);
    text.Point(*block.field, index, block.pointers);
    if (block.written != std::vector<Range>{{0, block.size}})
      text.Call(*block.field, "Plant", index);
    for (const Range range : block.written) {
      if (!range.empty())
        text.Call(*block.field, "Upload", index, range.begin, range.end - range.begin);
    }
  }
  load(at_launch, arguments, launch.arguments);
  text.Point(at_launch, arguments, launch.pointers);
  text.Call(at_launch, "Launch", arguments, at_launch.Count());
  for (size_t index = 0; index < memory.tensors().size(); ++index) {
    const auto& [tensor, address] = memory.tensors()[index];
    if (!tensor.is_output) continue;
    text.CallOn(&memory.tensors()[index], *tensor.field, tensor.is_partial ? "Peek" : "Download",
                address.block, address.offset, tensor.size(), Quoted(OutputFile("", index)));
  }
  for (const size_t block : order) text.Call(*blocks[block].field, "Free", block);
  text.Call(at_launch, "Finish", arguments);
  return text.Finish(folder);
}

fs::path BuildHostProgram(const std::string& source, const fs::path& folder) {
  Must(WriteFile(folder / "program.cc", source));
  Must(compiler::Build({.sources = {{folder / "program.cc"}},
                        .output = folder / "program",
                        .compile_flags = {"-O0"}}));
  return folder / "program";
}

}  // namespace npusan::operators
