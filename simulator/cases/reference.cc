#include "simulator/cases/reference.h"

#include <unistd.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "common/system/files.h"
#include "simulator/cases/child.h"
#include "simulator/compiler/source_files.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;

void Run(const Field& reference, const fs::path& folder) {
  const std::string script = fs::absolute(reference.File());
  if (!fs::is_regular_file(script)) reference.Refuse("names no file: " + script);
  Command command{.error_file = folder / "log"};
  if (compiler::HasEnding(script, {".py"}) && access(script.c_str(), X_OK) != 0) {
    command.words.emplace_back("python3");
  }
  command.words.insert(command.words.end(), {script, folder / "inputs", folder / "expected"});
  if (const int status = RunToLog(command); status != 0) {
    const std::string log(absl::StripAsciiWhitespace(Must(ReadFile(command.error_file))));
    reference.Refuse(absl::StrCat("ended with status ", status, log.empty() ? "" : ": ",
                                  log.substr(log.rfind('\n') + 1)));
  }
}

}  // namespace

void ApplyReference(const Field& root, CaseMemory& memory, const fs::path& folder) {
  const Field& reference = root.Get("reference");
  for (const char* name : {"inputs", "expected"}) fs::create_directories(folder / name);
  for (const auto& [tensor, address] : memory.tensors()) {
    const Block& block = memory.blocks()[address.block];
    if (block.written.empty()) continue;
    Must(WriteFile(folder / "inputs" / (tensor.name + ".npy"),
                   AsNpy(tensor, block.contents->substr(address.offset, tensor.size()))));
  }
  const Field* attributes = root.Find("attributes");
  Must(WriteFile(folder / "inputs/attributes.json",
                 attributes == nullptr ? "{}" : attributes->Json()));
  Run(reference, folder);
  bool saved_any = false;
  for (size_t index = 0; index < memory.tensors().size(); ++index) {
    const Tensor& tensor = memory.tensors()[index].tensor;
    const fs::path file = folder / "expected" / (tensor.name + ".npy");
    if (!tensor.is_output || !fs::exists(file)) continue;
    Field result = reference;
    memory.Expect(index, result.Become(Field::Quoted(fs::absolute(file))));
    saved_any = true;
  }
  if (!saved_any) reference.Refuse("saved no output as NAME.npy in its second folder");
}

}  // namespace npusan::operators
