// aclrtc, which compiles kernels while a program runs. It starts `npusan cc`.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "acl/acl_rt_compile.h"
#include "common/image/elf_sections.h"
#include "npusan/lowered_names.h"

namespace {

namespace fs = std::filesystem;

constexpr aclError kInvalidProgram = 176000;
constexpr aclError kInvalidInput = 176001;
constexpr aclError kCompileError = 176003;
constexpr aclError kNameAfterCompiling = 176005;
constexpr aclError kNotCompiled = 176006;
constexpr aclError kUnknownName = 176007;
constexpr aclError kFailure = 576000;

struct Program {
  std::string name, source;
  std::map<std::string, std::string> headers;
  std::map<std::string, std::string> lowered_names;  // By expression.
  std::string image, log;
};

std::string Contents(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

void Write(const fs::path& file, const std::string& text) {
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << text;
}

// This library is in lib/npusan/simulator.
fs::path NpusanCommand() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&NpusanCommand), &library);
  return fs::canonical(library.dli_fname).parent_path() / "../../../bin/npusan";
}

// A program that ignores SIGCHLD gets no exit status, so the caller looks for the output instead.
void Run(std::vector<std::string> words, const fs::path& log) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
}

// Naming a kernel also makes the compiler instantiate it.
std::string SourceWithNames(const Program& program) {
  if (program.lowered_names.empty()) return program.source;
  std::string text = program.source + "\nvoid* " + npusan::abi::kNamedKernels + "[] = {\n";
  for (const auto& entry : program.lowered_names) text += "(void*)(" + entry.first + "),\n";
  return text + "};\n";
}

void Compile(Program& program, const std::vector<std::string>& options, const fs::path& folder) {
  const fs::path sources = folder / "aclrtc", source = sources / program.name;
  for (const auto& [name, text] : program.headers) Write(sources / name, text);
  Write(source, SourceWithNames(program));
  // The folder's name is random, and a report must be the same on every run.
  std::vector<std::string> words{NpusanCommand(), "cc", "-I", sources,
                                 "-ffile-prefix-map=" + folder.string() + "="};
  words.insert(words.end(), options.begin(), options.end());
  words.insert(words.end(),
               {"--aicore-only", "-x", program.name.ends_with(".aicpu") ? "aicpu" : "asc", source,
                "-o", folder / "image"});
  Run(words, folder / "log");
  program.log = Contents(folder / "log");
  program.image = Contents(folder / "image");
  std::istringstream names(std::string(
      npusan::FindSection(program.image, npusan::abi::kLoweredNamesSection).value_or("")));
  for (auto& entry : program.lowered_names) std::getline(names, entry.second, '\0');
}

// Whether a file of this name stays inside the folder that it is written to.
bool IsInside(const fs::path& name) {
  return name.has_filename() && name.is_relative() && std::ranges::count(name, "..") == 0;
}

// Calls use(program) if neither the handle nor the call's other pointer is null.
template <typename Use>
aclError With(aclrtcProg handle, const void* operand, Use use) {
  if (handle == nullptr) return kInvalidProgram;
  return operand == nullptr ? kInvalidInput : use(*static_cast<Program*>(handle));
}

}  // namespace

aclError aclrtcCreateProg(aclrtcProg* handle, const char* source, const char* name,
                          int header_count, const char** headers, const char** header_names) {
  if (handle == nullptr || source == nullptr || name == nullptr || header_count < 0 ||
      (header_count > 0 && (headers == nullptr || header_names == nullptr))) {
    return kInvalidInput;
  }
  Program program{.name = fs::path(name).filename(), .source = source};
  if (!IsInside(program.name)) program.name = "program.asc";
  for (int i = 0; i < header_count; ++i) {
    if (headers[i] == nullptr || header_names[i] == nullptr || !IsInside(header_names[i])) {
      return kInvalidInput;
    }
    program.headers[header_names[i]] = headers[i];
  }
  *handle = new Program(std::move(program));
  return ACL_SUCCESS;
}

aclError aclrtcDestroyProg(aclrtcProg* handle) {
  if (handle == nullptr) return kInvalidInput;
  if (*handle == nullptr) return kInvalidProgram;
  delete static_cast<Program*>(*handle);
  *handle = nullptr;
  return ACL_SUCCESS;
}

aclError aclrtcAddNameExpr(aclrtcProg handle, const char* expression) {
  return With(handle, expression, [&](Program& program) {
    if (!program.image.empty()) return kNameAfterCompiling;
    program.lowered_names.try_emplace(expression);
    return ACL_SUCCESS;
  });
}

aclError aclrtcCompileProg(aclrtcProg handle, int count, const char** options) {
  if (handle == nullptr) return kInvalidProgram;
  if (count < 0 || (count > 0 && options == nullptr) ||
      std::count(options, options + count, nullptr) != 0) {
    return kInvalidInput;
  }
  Program& program = *static_cast<Program*>(handle);
  std::error_code ignored;
  std::string folder = fs::absolute(fs::temp_directory_path(ignored) / "npusan-XXXXXX", ignored);
  if (mkdtemp(folder.data()) == nullptr) {
    program.log = "npusan: cannot make " + folder + ": " + std::strerror(errno) + "\n";
    return kFailure;
  }
  aclError status = kFailure;
  try {
    Compile(program, {options, options + count}, folder);
    status = program.image.empty() ? kCompileError : ACL_SUCCESS;
  } catch (const std::system_error& error) {
    program.log = std::string("npusan: ") + error.what() + "\n";
  }
  fs::remove_all(folder, ignored);
  return status;
}

aclError aclrtcGetLoweredName(aclrtcProg handle, const char* expression, const char** name) {
  return With(handle, expression, [&](const Program& program) {
    if (name == nullptr) return kInvalidInput;
    if (program.image.empty()) return kNotCompiled;
    const auto found = program.lowered_names.find(expression);
    if (found == program.lowered_names.end()) return kUnknownName;
    *name = found->second.c_str();
    return ACL_SUCCESS;
  });
}

aclError aclrtcGetBinDataSize(aclrtcProg handle, size_t* bytes) {
  return With(handle, bytes, [&](const Program& program) {
    *bytes = program.image.size();
    return program.image.empty() ? kInvalidProgram : ACL_SUCCESS;
  });
}

aclError aclrtcGetBinData(aclrtcProg handle, char* image) {
  return With(handle, image, [&](const Program& program) {
    std::ranges::copy(program.image, image);
    return program.image.empty() ? kInvalidProgram : ACL_SUCCESS;
  });
}

// The size counts the zero byte at the end.
aclError aclrtcGetCompileLogSize(aclrtcProg handle, size_t* bytes) {
  return With(handle, bytes, [&](const Program& program) {
    *bytes = program.log.size() + 1;
    return ACL_SUCCESS;
  });
}

aclError aclrtcGetCompileLog(aclrtcProg handle, char* log) {
  return With(handle, log, [&](const Program& program) {
    std::copy_n(program.log.c_str(), program.log.size() + 1, log);
    return ACL_SUCCESS;
  });
}
