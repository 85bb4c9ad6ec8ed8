#include "simulator/cases/operator_run.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/system/files.h"
#include "simulator/cases/host_program.h"
#include "simulator/cases/host_side.h"
#include "simulator/cases/parameters.h"
#include "simulator/cases/reference.h"
#include "simulator/cases/refusal.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;

Field Checked(Field root, bool is_from_host) {
  if (is_from_host) return root;
  root.Allow({"kernel", "symbol", "blocks", "tiling_key", "kernel_type", "auto_sync", "include",
              "define", "arguments", "memory", "workspace", "tiling", "tiling_struct",
              "reference"});
  if (const Field& blocks = root.Get("blocks"); blocks.Count() == 0 || blocks.Count() > 65535) {
    blocks.Refuse("must be from 1 to 65535");
  }
  return root;
}

// All that an image depends on, among the cases of one operator.
std::string BuildName(const Field& root, const CaseMemory& memory) {
  std::string name;
  for (const char* key :
       {"tiling_key", "kernel", "kernel_type", "auto_sync", "include", "define"}) {
    absl::StrAppend(&name, root.Find(key) == nullptr ? "" : root.Get(key).Json(), ";");
  }
  for (const CaseArgument& argument : memory.arguments()) {
    absl::StrAppend(&name, argument.type == nullptr ? "" : std::string(argument.type->name), " ",
                    argument.format, ";");
  }
  return name;
}

}  // namespace

fs::path Builds::NewFolder() {
  fs::path folder = folder_ / absl::StrCat(++count_);
  fs::create_directories(folder);
  return folder;
}

const BuiltKernel& Builds::KernelFor(const Request& request, const Field& root,
                                     const CaseMemory& memory, const Definition& definition) {
  return kernels_.Get(BuildName(root, memory), [&] {
    return CaseKernel(request.source, request.flags, NewFolder(), root, memory, definition).Build();
  });
}

const fs::path& Builds::ProgramFor(const std::string& source) {
  return programs_.Get(source, [&] { return BuildHostProgram(source, NewFolder()); });
}

OperatorRun::OperatorRun(const Request& request, Field root, const std::string& output_folder,
                         Builds& builds, const HostAnswer* answer)
    : scratch_(request.scratch),
      root_(Checked(std::move(root), answer != nullptr)),
      memory_(root_) {
  if (request.checks_nan && std::ranges::none_of(memory_.tensors(), [](const auto& placed) {
        return placed.tensor.is_output;
      })) {
    root_.Refuse("has no tensor with \"output\": true, so --check-nan would check nothing");
  }
  if (!output_folder.empty()) {
    output_folder_.emplace(output_folder);
    ProtectFiles();
  }
  if (root_.Find("reference") != nullptr) ApplyReference(root_, memory_, scratch_ / "reference");
  const std::vector<Layout> parameters =
      answer != nullptr ? Compile(request, *answer, builds) : Compile(request);
  CaseLaunch launch{built_.kernel, &root_.Get("blocks")};
  Pack(ReadValues(root_, memory_, parameters), launch);
  const std::string source = PrepareHostProgram(memory_, launch, scratch_);
  program_ = builds.ProgramFor(source);
}

std::vector<Layout> OperatorRun::Compile(const Request& request) {
  const Definition definition = ReadHostSide(request.source, scratch_);
  CaseKernel kernel(request.source, request.flags, scratch_, root_, memory_, definition);
  InitializeOutputs(definition);
  OperatorSource::Layouts layouts = kernel.Measure();
  if (const Field* size = root_.Find("workspace")) memory_.AddWorkspace(*size);
  if (const Field* tiling = root_.Find("tiling")) AddTiling(*tiling, layouts.tiling);
  // The slow step comes after every check of the case.
  ReadValues(root_, memory_, layouts.parameters);
  MakeRoomForOutputs();
  built_ = kernel.Build();
  return std::move(layouts.parameters);
}

std::vector<Layout> OperatorRun::Compile(const Request& request, const HostAnswer& answer,
                                         Builds& builds) {
  MakeRoomForOutputs();
  built_ = builds.KernelFor(request, root_, memory_, *answer.definition);
  InitializeOutputs(*answer.definition);
  memory_.AddWorkspace(root_.Get("workspace"));
  memory_.AddTiling(root_.Get("tiling"), answer.tiling);
  return {memory_.arguments().size(), {.kind = Layout::Kind::kPointer, .bytes = sizeof(void*)}};
}

std::vector<std::string> OperatorRun::Command(uint32_t most_seconds) const {
  return {program_, scratch_, built_.image, built_.kernel.name, absl::StrCat(most_seconds)};
}

std::string OperatorRun::TensorAt(uint32_t column) const {
  const size_t index = size_t{column} - 2;
  return index < memory_.tensors().size() ? memory_.tensors()[index].tensor.name : "";
}

std::vector<OperatorRun::Output> OperatorRun::CollectOutputs() const {
  std::vector<Output> outputs;
  for (size_t index = 0; index < memory_.tensors().size(); ++index) {
    const auto& [tensor, address] = memory_.tensors()[index];
    const auto bytes = ReadFile(OutputFile(scratch_, index));
    if (!bytes.ok() || bytes->size() != tensor.size()) continue;
    if (output_folder_) output_folder_->Save(tensor.name, AsNpy(tensor, *bytes));
    const std::string& before = *memory_.blocks()[address.block].contents;
    outputs.push_back({tensor.name, tensor.expected.has_value(),
                       before.compare(address.offset, tensor.size(), *bytes) != 0,
                       Difference(tensor, *bytes), tensor.field->line(),
                       static_cast<uint32_t>(index + 2)});
  }
  return outputs;
}

void OperatorRun::CompleteCapture(const std::string& folder) const {
  const fs::path file = fs::path(folder) / "case.json";
  auto text = ReadFile(file);
  if (!text.ok() || root_.Find("tiling_key") == nullptr) return;
  text->insert(text->find('{') + 1, absl::StrCat("\n  \"tiling_key\": ", built_.key, ","));
  Must(WriteFile(file, *text));
}

void OperatorRun::ProtectFiles() const {
  for (const auto& [output, address] : memory_.tensors()) {
    if (!output.is_output) continue;
    const fs::path saved = output_folder_->FileOf(output.name);
    const auto refuse = [field = output.field](const std::string& file) {
      field->Refuse("would be saved over " + file + "; give --outputs another folder");
    };
    for (const PlacedTensor& input : memory_.tensors()) {
      for (const std::string& file : input.tensor.files) {
        std::error_code absent;
        if (fs::equivalent(saved, file, absent)) refuse(file);
      }
    }
    if (!output_folder_->MayReplace(output.name)) {
      refuse(saved.string() + ", which is no earlier output");
    }
  }
}

// An earlier run's output must not be taken for this one's.
void OperatorRun::MakeRoomForOutputs() const {
  for (const auto& [tensor, address] : memory_.tensors()) {
    if (tensor.is_output && output_folder_) output_folder_->MakeRoom(tensor.name);
  }
}

void OperatorRun::InitializeOutputs(const Definition& definition) {
  const std::vector<const ElementType*> types = TypesOf(memory_.arguments(), definition.ports);
  for (size_t index = 0; index < std::min(types.size(), definition.ports.size()); ++index) {
    const std::optional<double> value = definition.ports[index].initial_value;
    const std::optional<Address> address = memory_.arguments()[index].address;
    if (value && address) memory_.Initialize(*address, types[index], *value);
  }
}

void OperatorRun::AddTiling(const Field& field, const std::optional<Layout>& layout) {
  if (!field.Is(Field::Kind::kText)) {
    if (!layout && !field.Members().empty()) {
      field.Refuse("has fields, but the source registers no struct; name it in \"tiling_struct\"");
    }
    return memory_.AddTiling(field, layout ? Encode(field, *layout) : "");
  }
  const auto bytes = ReadFile(field.File());
  if (!bytes.ok()) field.Refuse("names no file: " + std::string(bytes.status().message()));
  if (!field.Text().ends_with(".bin")) RefuseContainer(field, *bytes);
  if (layout && bytes->size() < layout->bytes) {
    field.Refuse(absl::StrCat("has ", bytes->size(), " bytes, but ", layout->type_name, " has ",
                              layout->bytes));
  }
  memory_.AddTiling(field, *bytes);
}

}  // namespace npusan::operators
