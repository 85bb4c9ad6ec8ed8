#include "simulator/operators/operator.h"

#include <iostream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/system/files.h"
#include "simulator/cases/child.h"
#include "simulator/cases/library.h"
#include "simulator/cases/refusal.h"
#include "simulator/chip/chip_choice.h"
#include "simulator/compiler/source_files.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;
using compiler::Words;

fs::path RequireProject(const fs::path& path) {
  if (!fs::exists(path)) Must(ReadFile(path));
  fs::path project = ProjectOf(path);
  if (!project.empty() && (fs::is_directory(path) || !KernelFolder(path).empty())) return project;
  throw Refusal(
      path.string() +
      " is no operator with the folders op_host and op_kernel, so its case needs \"blocks\"");
}

Words WithFlagsOf(const Field* root, const Words& flags) {
  Words own;
  for (const auto& [key, option] : {std::pair{"include", "-I"}, {"define", "-D"}}) {
    if (root == nullptr || root->Find(key) == nullptr) continue;
    for (const Field& item : root->Get(key).Items()) {
      own.push_back(option + (option[1] == 'I' ? item.File() : item.Text()));
    }
  }
  own.insert(own.end(), flags.begin(), flags.end());
  return own;
}

Port PortOf(const wire::Port& described) {
  Port port{described.name, described.is_output, described.is_optional, described.is_list};
  for (const int32_t code : described.types) port.types.push_back(TypeWithCode(code));
  for (const int32_t code : described.formats) port.formats.push_back(FormatWithCode(code));
  if (!described.initial_value.empty()) port.initial_value = described.initial_value[0];
  port.is_read_on_host = described.is_read_on_host;
  port.is_sized_by_kernel = described.is_sized_by_kernel;
  return port;
}

// The host's macros align a record to 8 bytes, alone or inside another, and list its padding.
Record RecordOf(const wire::Record& described) {
  Record record{"struct alignas(8) " + described.name + " {\n"};
  for (const wire::RecordField& field : described.fields) {
    record.uses.push_back(field.is_struct ? field.type.substr(field.type.rfind(':') + 1)
                                          : field.type);
    absl::StrAppend(&record.code, field.is_struct ? "  alignas(8) " : "  ", record.uses.back(), " ",
                    field.name, field.is_array ? absl::StrCat("[", field.count, "]") : "", ";\n");
  }
  record.code += "};\n";
  return record;
}

Definition DefinitionOf(const wire::Operator& described, const std::vector<wire::Record>& records,
                        const fs::path& installation) {
  Definition definition{described.type};
  for (const wire::Port& port : described.ports) definition.ports.push_back(PortOf(port));
  if (std::ranges::any_of(definition.ports, &Port::is_sized_by_kernel)) {
    Port shapes{kShapesPort, true};
    shapes.types.assign(definition.ports[0].types.size(), TypeNamed("uint64"));
    shapes.formats.assign(shapes.types.size(), "ND");
    definition.ports.push_back(shapes);
  }
  for (const auto& [name, type, is_required, usual] : described.attributes) {
    definition.attributes.push_back(
        {name, type, is_required,
         type == "str"
             ? Field::Quoted(usual)
             : absl::StrReplaceAll(
                   usual, {{"-inf", "\"-inf\""}, {"inf", "\"inf\""}, {"nan", "\"nan\""}})});
  }
  // The kernel gets the records of Ascend C from its headers.
  const std::string known =
      ReadFile(installation / "include/kernel_tiling/kernel_tiling.h").value_or("");
  for (const wire::Record& record : records) {
    if (absl::StrContains(known, "struct " + record.name + " ")) continue;
    definition.records[record.name] = RecordOf(record);
    definition.registered[record.registered_as] = record.name;
  }
  return definition;
}

}  // namespace

fs::path ProjectOf(const fs::path& path) {
  std::error_code absent;
  for (fs::path folder = fs::absolute(path).lexically_normal(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (folder.has_filename() && fs::is_directory(folder / "op_host", absent) &&
        fs::is_directory(folder / "op_kernel", absent)) {
      return folder;
    }
  }
  return {};
}

Operator::Operator(const Request& request, const Field* root, size_t jobs)
    : request_(request),
      project_(RequireProject(request.source)),
      build_(project_, WithFlagsOf(root, request.flags), fs::path(request.scratch) / "host", jobs),
      builds_(fs::path(request.scratch) / "builds") {
  fs::path program = build_.Server();
  server_ = std::make_unique<HostServer>(program, 1);
  const std::string type = Choose().type;
  for (const bool any_chip : {false, true}) {
    if ((any_chip && Choose().has_tiling) || !build_.AddRegistrations(type, any_chip)) continue;
    program = build_.Server();
    server_ = std::make_unique<HostServer>(program, 1);
  }
  if (jobs > 1) server_ = std::make_unique<HostServer>(program, jobs);
  const wire::Operator& described = Choose();
  if (!described.has_chip) throw Refusal(type + " has no AddConfig for ascend910b or ascend910_93");
  if (!described.has_tiling) throw Refusal(type + " has no tiling function in its sources");
  definition_ = DefinitionOf(described, server_->description().records, build_.installation());
  if (fs::is_directory(request_.source)) request_.source = KernelFile(described);
}

const wire::Operator& Operator::Choose() const {
  const std::vector<wire::Operator>& all = server_->description().operators;
  if (all.empty()) throw Refusal((project_ / "op_host").string() + " has no OP_ADD");
  if (all.size() == 1) return all[0];
  const std::string name =
      fs::is_directory(request_.source) ? project_.filename() : fs::path(request_.source).stem();
  Words types;
  for (const wire::Operator& one : all) {
    if (IsSameName(one.type, name)) return one;
    types.push_back(one.type);
  }
  for (const wire::Operator& one : all) {
    if (one.kernel_file == name) return one;
  }
  throw Refusal(project_.string() + " has the operators " + absl::StrJoin(types, ", ") +
                "; name the kernel's file of one");
}

fs::path Operator::KernelFile(const wire::Operator& described) const {
  const fs::path folder = project_ / "op_kernel";
  for (const std::string& name : {ReadBuildSettings(folder / "any", described.type).kernel_source,
                                  described.kernel_file, project_.filename().string()}) {
    for (const char* ending : {"", ".cpp"}) {
      if (fs::is_regular_file(folder / (name + ending))) return folder / (name + ending);
    }
  }
  for (const fs::path& file : HostSourcesIn(folder)) {
    if (IsSameName(file.stem(), described.type) && !IsForAnotherChip(file, folder)) return file;
  }
  throw Refusal(folder.string() + " has no file named after " + described.type +
                "; name the kernel's file");
}

bool Operator::BuildFilesHave(const char* word) const {
  return std::ranges::any_of(Words{"CMakeLists.txt", "op_host/CMakeLists.txt"}, [&](auto& file) {
    return absl::StrContains(ReadFile(project_ / file).value_or(""), word);
  });
}

// Under a generated aclnn pair, GetCoreNum() gives the vector cores. Under one that is written by
// hand it follows the kernel's type, so the kernel is compiled if that makes a difference.
wire::Tiling Operator::Tile(const ShapeCase& shapes) {
  wire::Call call = shapes.Call();
  wire::Tiling of_vectors = server_->Ask(call);
  if (!is_called_by_hand_ || !of_vectors.refusal.empty()) return of_vectors;
  call.counts_cubes = true;
  wire::Tiling of_cubes = server_->Ask(call);
  if (of_cubes.blocks == of_vectors.blocks && of_cubes.key == of_vectors.key &&
      of_cubes.data == of_vectors.data) {
    return of_vectors;
  }
  std::call_once(has_looked_at_kernel_,
                 [&] { uses_cubes_ = KernelFor(shapes, of_vectors).kernel.cubes_per_block != 0; });
  return uses_cubes_ ? of_cubes : of_vectors;
}

// The kernel depends only on the types and formats, so the tensors need no contents.
const BuiltKernel& Operator::KernelFor(const ShapeCase& shapes, const wire::Tiling& tiling) {
  Field root = WithTiling(shapes.root(), tiling);
  for (size_t port = 0; port < definition_.ports.size(); ++port) {
    Field& argument = root.At("arguments").parts()[port];
    const Field* format = argument.Find("format");
    const std::string type(definition_.ports[port].types[shapes.combination()]->name);
    argument.Become(absl::StrCat(R"({"null": true, "type": )", Field::Quoted(type),
                                 format == nullptr ? "" : ", \"format\": " + format->Json(), "}"));
  }
  return builds_.KernelFor(request_, root, CaseMemory(root), definition_);
}

std::vector<wire::Call> Operator::TestedCalls() {
  const fs::path program = build_.Tests();
  if (program.empty()) return {};
  const std::string file = program.string() + ".calls";
  RunToLog({{program, file, simulator::ChosenModel(), definition_.name},
            {{"ASCEND_SLOG_PRINT_TO_STDOUT", "1"}},
            program.string() + ".log"});
  std::vector<wire::Call> calls;
  const Words lines = absl::StrSplit(ReadFile(file).value_or(""), '\n', absl::SkipEmpty());
  for (const std::string& line : lines) {
    const char* at = line.c_str();
    wire::Read(at, calls.emplace_back());
  }
  if (calls.empty()) {
    std::cerr << "npusan: the tiling tests gave no shape: "
              << ErrorsIn(ReadFile(program.string() + ".log").value_or("")) << '\n';
  }
  return calls;
}

}  // namespace npusan::operators
