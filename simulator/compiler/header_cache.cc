#include "simulator/compiler/header_cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "simulator/compiler/toolchain.h"

namespace npusan::compiler {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostEntries = 32;  // Of 15 to 30 MiB.
// Less text than this is parsed as fast as it is loaded.
constexpr size_t kLeastLibraryBytes = 256 << 10;

// Preprocessed text from one line marker to the next.
struct Stretch {
  absl::string_view place;  // The marker without its flags, such as: # 12 "add.h"
  bool is_system;
  absl::string_view text;
};

// Leaves out those without a token, so that the text does not tell who included what. None if a
// line that starts as a marker does is something else, as in a library's raw string.
std::vector<Stretch> Stretches(absl::string_view text) {
  std::vector<Stretch> stretches;
  while (absl::StartsWith(text, "# ")) {
    const absl::string_view marker = text.substr(0, text.find('\n'));
    const size_t flags = marker.rfind('"') + 1;
    if (flags == 0 || !absl::ascii_isdigit(marker[2])) return {};
    const size_t end = std::min(text.find("\n# ", marker.size()), text.size() - 1) + 1;
    const absl::string_view body = text.substr(marker.size(), end - marker.size());
    if (body.find_first_not_of(" \n") != absl::string_view::npos) {
      stretches.push_back(
          {marker.substr(0, flags), marker.find('3', flags) != absl::string_view::npos, body});
    }
    text.remove_prefix(end);
  }
  return stretches;
}

// A line of one could pass for a marker.
bool MayHaveRawString(absl::string_view text) {
  for (size_t at = text.find("R\""); at != absl::string_view::npos; at = text.find("R\"", at + 1)) {
    if (!absl::ascii_isalpha(text[at - 1]) || absl::StrContains("LUu", text[at - 1])) return true;
  }
  return false;
}

// The text up to the end of its longest run of library code, and the rest.
std::optional<std::array<std::string, 2>> Cut(absl::string_view text) {
  const std::vector<Stretch> stretches = Stretches(text);
  const std::string own_headers = RuntimeFolder() / "include/";
  size_t cut = 0, longest = kLeastLibraryBytes, run = 0;
  for (size_t i = 0; i < stretches.size(); ++i) {
    const auto& [place, is_system, body] = stretches[i];
    const bool is_library = is_system || absl::StrContains(place, own_headers);
    if (!is_library && MayHaveRawString(body)) return std::nullopt;
    run = is_library ? run + body.size() : 0;
    if (run > longest) longest = run, cut = i + 1;
  }
  if (cut == 0) return std::nullopt;
  // The first marker names the source.
  std::array<std::string, 2> parts{"", std::string(text.substr(0, text.find('\n') + 1))};
  for (size_t i = 0; i < stretches.size(); ++i) {
    const auto& [place, is_system, body] = stretches[i];
    absl::StrAppend(&parts[i < cut ? 0 : 1], place, is_system ? " 3" : "", body);
  }
  return parts;
}

// The words that still matter once the source is preprocessed, without its input and output.
Words LaterFlags(const Words& words) {
  Words kept;
  for (size_t i = 0; i < words.size(); ++i) {
    if (IsOneOf(words[i], {"-xc++", "-o", "-I", "-D", "-U", "-isystem", "-iquote", "-idirafter",
                           "-include", "-ivfsoverlay", "-MF", "-MT", "-MQ"})) {
      ++i;
    } else if (!StartsWithOneOf(words[i], {"-I", "-D", "-U", "-M", "-isystem", "-iquote",
                                           "-idirafter", "-include"})) {
      kept.push_back(words[i]);
    }
  }
  return kept + Words{"-Qunused-arguments", "-Wno-gnu-line-marker", "-xc++-cpp-output"};
}

bool RunsQuietly(Command command, Words words, const fs::path& log) {
  command.words = std::move(words);
  command.error_file = log;
  const auto child = Spawn(command);
  return child.ok() && WaitFor(*child) == 0 && ReadFile(log).value_or("").empty();
}

// Entries hold source text, whoever can write one decides what is compiled, and Evict removes what
// it finds. So another user's folder, one that was open to others and a link are all refused.
bool MakePrivateFolder(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

// Other builds may be using the cache. One that loses its entry compiles without it.
void Evict(const fs::path& folder) {
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    entries.emplace_back(entry.last_write_time(ignored), entry.path());
  }
  std::ranges::sort(entries, std::greater());
  for (size_t i = kMostEntries; i < entries.size(); ++i) fs::remove_all(entries[i].second, ignored);
}

}  // namespace

std::optional<HeaderCache> HeaderCache::For(const Words& words, const fs::path& scratch) {
  constexpr absl::string_view kSystem = "-isystem";
  std::vector<fs::path> generated;
  for (const std::string& word : words) {
    // The names that this gives must be those of the passes that compile to bitcode.
    if (word == "-funique-internal-linkage-names") return std::nullopt;
    if (word.starts_with(std::string(kSystem) + (scratch / "").string())) {
      generated.emplace_back(word.substr(kSystem.size()));
    }
  }
  if (generated.empty()) return std::nullopt;
  const std::optional<fs::path> folder = CacheFolder("npusan-headers");
  if (!folder) return std::nullopt;
  return HeaderCache{*folder, std::move(generated)};
}

std::optional<fs::path> CacheFolder(const char* name) {
  for (const auto& [variable, below] : {std::pair{"NPUSAN_CACHE_DIR", "."},
                                        {"XDG_CACHE_HOME", "npusan"},
                                        {"HOME", ".cache/npusan"}}) {
    const char* root = std::getenv(variable);
    if (root == nullptr || *root == 0) continue;
    if (absl::string_view(root) == "off") break;
    fs::path folder = fs::absolute(root) / below / name;
    if (!MakePrivateFolder(folder)) break;
    return folder;
  }
  return std::nullopt;
}

bool HeaderCache::Compile(const Command& command) const {
  const std::string object = *(std::ranges::find(command.words, "-o") + 1);
  const fs::path log = object + ".log", whole = object + ".ii";
  if (!RunsQuietly(command, command.words + Words{"-Qunused-arguments", "-E", "-o", whole}, log)) {
    return false;
  }
  std::vector<std::pair<std::string, std::string>> fixed_names;
  fixed_names.reserve(generated.size());
  for (const fs::path& path : generated) {
    fixed_names.emplace_back(path, RuntimeFolder() / "include/generated" / path.filename());
  }
  const auto parts = Cut(absl::StrReplaceAll(ReadFile(whole).value_or(""), fixed_names));
  if (!parts || !WriteFile(whole, (*parts)[1]).ok()) return false;

  std::error_code ignored;
  const Words flags = LaterFlags(command.words);
  const std::string key =
      absl::StrCat((*parts)[0], "\n// ", absl::StrJoin(flags, " "), " ",
                   fs::last_write_time(flags[0], ignored).time_since_epoch().count(), "\n");
  const fs::path entry = folder / absl::StrCat(absl::Hex(std::hash<std::string>()(key)));
  const auto is_there = [&] { return ReadFile(entry / "text.ii").value_or("") == key; };
  if (!is_there()) {
    const fs::path draft = absl::StrCat(entry.string(), ".", gettid());
    fs::create_directory(draft, ignored);
    if (WriteFile(draft / "text.ii", key).ok() &&
        RunsQuietly(
            command,
            flags + Words{draft / "text.ii", "-fpch-instantiate-templates", "-Xclang", "-emit-pch",
                          "-Xclang", "-fmodules-embed-all-files", "-o", draft / "pch"},
            log)) {
      if (!is_there()) fs::remove_all(entry, ignored);  // A damaged one would be in the way.
      fs::rename(draft, entry, ignored);
    }
    fs::remove_all(draft, ignored);
    Evict(folder);
    if (!is_there()) return false;
  }
  fs::last_write_time(entry, fs::file_time_type::clock::now(), ignored);
  if (RunsQuietly(
          command,
          flags + Words{whole, "-Xclang", "-include-pch", "-Xclang", entry / "pch", "-o", object},
          log)) {
    return true;
  }
  // The compiler names a precompiled header that is damaged.
  if (absl::StrContains(ReadFile(log).value_or(""), (entry / "pch").string())) {
    fs::remove_all(entry, ignored);
  }
  return false;
}

}  // namespace npusan::compiler
