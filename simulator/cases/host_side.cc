#include "simulator/cases/host_side.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "simulator/cases/library.h"
#include "simulator/cases/refusal.h"
#include "simulator/cases/tokens.h"
#include "simulator/compiler/source_files.h"
#include "simulator/compiler/toolchain.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;
using compiler::IsOneOf;

// Those nearest the top come first, because deeper folders hold variants for other chips.
std::vector<fs::path> HostFiles(const fs::path& project) {
  std::vector<fs::path> files;
  std::error_code no_such_folder;
  for (const auto& entry : fs::recursive_directory_iterator(project / "op_host", no_such_folder)) {
    files.push_back(entry.path());
  }
  std::erase_if(files, [](const fs::path& file) { return !fs::is_regular_file(file); });
  std::ranges::sort(files, {}, [](const fs::path& file) {
    return std::pair(std::distance(file.begin(), file.end()), file);
  });
  return files;
}

// Without the lines that would stop the preprocessor for want of CANN's headers.
std::string SelfContained(absl::string_view source) {
  std::string kept;
  absl::ConsumePrefix(&source, "\xef\xbb\xbf");
  for (const absl::string_view line : absl::StrSplit(source, '\n')) {
    absl::string_view rest = absl::StripLeadingAsciiWhitespace(line);
    const bool is_directive = absl::ConsumePrefix(&rest, "#");
    rest = absl::StripLeadingAsciiWhitespace(rest);
    if (is_directive && (absl::StartsWith(rest, "include") || absl::StartsWith(rest, "error"))) {
      // It may open a comment that goes on.
      absl::StrAppend(&kept, rest.substr(std::min(rest.find("/*"), rest.size())), "\n");
    } else {
      absl::StrAppend(&kept, line, "\n");
    }
  }
  return kept + '\n';
}

std::string Preprocess(const fs::path& kernel, const fs::path& folder, const fs::path& scratch) {
  // One project may hold several operators, each with a source of its name on either side.
  const fs::path namesake = folder.parent_path() / "op_host" / kernel.stem();
  std::string headers, definition, others;
  for (const fs::path& file : HostFiles(folder.parent_path())) {
    const bool is_header = compiler::HasEnding(file, {".h", ".hpp"});
    if (!is_header && !compiler::IsSourceFile(file)) continue;
    const std::string source = compiler::WithLineFeeds(Must(ReadFile(file)));
    if (!is_header && !absl::StrContains(source, "OP_ADD") &&
        !absl::StrContains(source, "TILING_DATA_")) {
      continue;
    }
    const bool is_namesake = IsOneOf((file.parent_path() / file.stem()).string(),
                                     {namesake.string(), namesake.string() + "_def"});
    absl::StrAppend(is_header     ? &headers
                    : is_namesake ? &definition
                                  : &others,
                    "#line 1 \"", file.filename().string(), "\"\n", SelfContained(source));
  }
  Must(WriteFile(scratch / "op_host.cc", headers + definition + others));
  Must(compiler::RunTool({compiler::LlvmTool("clang++"), "-E", "-P", "-w", scratch / "op_host.cc",
                          "-o", scratch / "op_host.ii"},
                         scratch));
  return Must(ReadFile(scratch / "op_host.ii"));
}

class HostSide : private Definition {
 public:
  explicit HostSide(const std::string& text) : tokens_(Tokenize(text).own) {
    for (size_t at = 0; at < tokens_.size(); ++at) Read(at);
    std::ranges::stable_sort(ports, {}, &Port::is_output);
    for (const auto& [record, tokens] : declarations_) records[record] = StructOf(record, tokens);
  }

  const Definition& definition() const { return *this; }

 private:
  void Read(size_t at);
  void ReadPort(size_t at);
  void AddConstants(Tokens expression, std::set<std::string>& defined, std::string& code) const;
  Record StructOf(const std::string& record, Tokens tokens) const;

  std::vector<std::string_view> tokens_;
  std::map<std::string, Tokens> declarations_;
  std::map<std::string, Tokens> constants_;
};

void HostSide::Read(size_t at) {
  const Tokens tokens = tokens_;
  if (Matches(tokens, at, {"BEGIN_TILING_DATA_DEF", "(", "", ")"})) {
    declarations_.emplace(tokens[at + 2],
                          tokens.subspan(at, Next(tokens, at, "END_TILING_DATA_DEF") - at));
  } else if (Matches(tokens, at, {"REGISTER_TILING_DATA_CLASS", "(", "", ",", ""})) {
    registered.emplace(tokens[at + 2], tokens[at + 4]);
  } else if (Matches(tokens, at, {"OP_ADD", "(", ""}) && name.empty()) {
    name = tokens[at + 2];
  } else if (IsOneOf(tokens[at], {"Input", "Output"}) && name.empty()) {
    if (Matches(tokens, at, {"", "(", "", ")"}) && tokens[at + 2][0] == '"') ReadPort(at);
  } else if (IsOneOf(tokens[at], {"const", "constexpr"})) {
    // A constant, or a list such as the types of several ports.
    size_t value = at;
    while (value < tokens.size() && !IsOneOf(tokens[value], {"=", "{", "(", ")", ";"})) ++value;
    if (!Matches(tokens, value, {"="}) && !Matches(tokens, value, {"{"})) return;
    const std::string_view constant = tokens[value - 1];
    if (tokens[value] == "=") ++value;
    constants_.emplace(constant, tokens.subspan(value, Next(tokens, value, ";") - value));
  }
}

void HostSide::ReadPort(size_t at) {
  Port port{Unquoted(tokens_[at + 2]), tokens_[at] == "Output"};
  // The settings for a chip may describe it again.
  if (std::ranges::any_of(ports, [&](const Port& other) {
        return other.name == port.name && other.is_output == port.is_output;
      })) {
    return;
  }
  for (at += 4; Matches(tokens_, at, {".", "", "(", ""}); at = Closing(tokens_, at + 2) + 1) {
    const std::string_view call = tokens_[at + 1];
    const auto named = constants_.find(std::string(tokens_[at + 3]));
    for (const std::string_view word :
         named != constants_.end()
             ? named->second
             : Tokens(tokens_).subspan(at + 2, Closing(tokens_, at + 2) - at - 2)) {
      // The value is the last number, as in InitValue(0) and InitValue({ScalarType::FLOAT32, 0}).
      if (call == "InitValue" && absl::ascii_isdigit(word[0])) {
        port.initial_value = std::strtod(word.data() - (word.data()[-1] == '-' ? 1 : 0), nullptr);
      }
      port.is_optional |= word == "OPTIONAL";
      port.is_list |= word == "DYNAMIC";
      if (call.starts_with("DataType") && word.starts_with("DT_")) {
        port.types.push_back(TypeNamed(word));
      } else if (call.starts_with("Format") && word.starts_with("FORMAT_")) {
        port.formats.emplace_back(word.substr(7));
      }
    }
  }
  ports.push_back(std::move(port));
}

void HostSide::AddConstants(Tokens expression, std::set<std::string>& defined,
                            std::string& code) const {
  for (const std::string_view token : expression) {
    const auto found = constants_.find(std::string(token));
    if (found == constants_.end() || !defined.insert(found->first).second) continue;
    AddConstants(found->second, defined, code);
    absl::StrAppend(&code, "constexpr int64_t ", found->first, " = ", Join(found->second), ";\n");
  }
}

// The host's macros align a record to 8 bytes, alone or inside another. Its constants get a
// namespace, because the kernel may have its own of the same names.
Record HostSide::StructOf(const std::string& record, Tokens tokens) const {
  const std::string scope = "npusan_host_" + record;
  std::string constants, fields;
  std::set<std::string> defined;
  std::vector<std::string> uses;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (!tokens[at].starts_with("TILING_DATA_FIELD_DEF")) continue;
    const std::vector<Tokens> parts = ListAt(tokens, at + 1);
    if (parts.size() < 2)
      return {"static_assert(false, \"a field of " + record + " has no name\");"};
    uses.push_back(Join(parts[0]));
    absl::StrAppend(&fields, tokens[at].ends_with("_STRUCT") ? "  alignas(8) " : "  ", uses.back(),
                    " ", Join(parts.back()));
    if (parts.size() == 3) {
      AddConstants(parts[1], defined, constants);
      const std::string count = absl::StrCat("npusan_count_of_", Join(parts[2]));
      absl::StrAppend(&constants, "constexpr int64_t ", count, " = ", Join(parts[1]), ";\n");
      absl::StrAppend(&fields, "[", scope, "::", count, "]");
    }
    fields += ";\n";
  }
  return {absl::StrCat("namespace ", scope, " {\n", constants, "}\nstruct alignas(8) ", record,
                       " {\n", fields, "};\n"),
          uses};
}

}  // namespace

Definition ReadHostSide(const fs::path& kernel, const fs::path& scratch) {
  const fs::path folder = KernelFolder(kernel);
  if (folder.empty()) return {};
  return HostSide(Preprocess(kernel, folder, scratch)).definition();
}

}  // namespace npusan::operators
