#include "simulator/operators/aclnn_program.h"

#include <poll.h>
#include <sys/un.h>

#include <cstring>
#include <deque>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "simulator/cases/child.h"
#include "simulator/compiler/driver.h"
#include "simulator/compiler/source_files.h"
#include "simulator/compiler/source_rewriter.h"
#include "simulator/compiler/toolchain.h"
#include "simulator/operators/shape_case.h"

namespace npusan::operators {
namespace {

namespace fs = std::filesystem;
using compiler::operator+;  // NOLINT(misc-unused-using-decls): the check misses operators.
using compiler::Words;

// Has the vendor's generator write the pair into `folder`, and returns its sources.
Words Generate(Operator& op, const fs::path& folder) {
  const std::string& name = op.definition().name;
  if (op.BuildFilesHave("aclnn_exclude") || op.BuildFilesHave("aclnn_inner")) {
    throw Refusal("the aclnn pair of " + name +
                  " is written by hand, and npusan runs only generated ones; run it from a case");
  }
  const fs::path installation = op.build().installation();
  const fs::path generator = installation.parent_path() / "tools/opbuild/op_build";
  const fs::path log = folder / "log";
  fs::create_directories(folder);
  if (RunToLog({{generator, op.build().Definitions(), folder},
                {{"OPS_ACLNN_GEN", "1"},
                 {"OPS_PROJECT_NAME", "aclnn"},
                 {"ASCEND_SLOG_PRINT_TO_STDOUT", "1"},
                 {"LD_LIBRARY_PATH", installation / "lib64"}},
                log}) != 0) {
    throw Refusal("cannot generate the aclnn pair of " + name + ": " +
                  ErrorsIn(Must(ReadFile(log))));
  }
  // An installation has the headers in that folder.
  fs::create_directory_symlink(".", folder / "aclnnop");
  fs::create_directory_symlink(".", folder / "level2");
  Words sources;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    if (file.filename().string().starts_with("aclnn_") && file.extension() == ".cpp")
      sources.push_back(file);
  }
  return sources;
}

void Build(const Request& request, std::deque<Operator>& operators, const fs::path& socket) {
  const fs::path scratch = request.scratch, installation = operators[0].build().installation();
  const fs::path address = scratch / "address.cc";
  Must(WriteFile(address, "extern \"C\" const char npusan_aclnn_socket[] = \"" +
                              absl::CEscape(socket.string()) + "\";\n"));
  Words words{request.source, address, "-o", scratch / "program", "-w", "-O0"};
  for (Operator& op : operators) {
    const fs::path folder = op.builds().NewFolder();
    words = words + Words{"-I" + folder.string()} + Generate(op, folder);
  }
  words = words + request.flags +
          Words{"-isystem", installation / "include/aclnn", "-lnpusan_aclnn", "-lerror_manager"};
  Must(compiler::Build(Must(compiler::ParseOptions(words))));
}

wire::Launch Prepare(Operator& op, const wire::Call& call) {
  const Definition& definition = op.definition();
  const Field root = CaseOf(call, definition, "aclnn" + call.type);
  const ShapeCase shapes(root, definition, CombinationsFor(root, definition)[0]);
  wire::Launch launch{op.Tile(shapes)};
  if (!launch.tiling.refusal.empty()) return launch;
  for (const Port& port : definition.ports) {
    if (!port.is_output) continue;
    std::string& fill = launch.fills.emplace_back();
    if (!port.initial_value) continue;
    // Two elements are whole bytes in any type.
    const ElementType& type = *port.types[shapes.combination()];
    fill.resize(type.BytesOf(2));
    for (const uint64_t index : {0, 1}) type.Store(*port.initial_value, fill.data(), index);
  }
  const BuiltKernel& built = op.KernelFor(shapes, launch.tiling);
  launch.tiling.data = PaddedData(launch.tiling);
  launch.image = built.image;
  launch.kernel = built.kernel.name;
  return launch;
}

void Answer(std::deque<Operator>& operators, int link) {
  wire::Call call;
  if (!wire::Receive(link, call)) return;
  wire::Launch launch{{call.type + " is not among the operators"}};
  try {
    for (Operator& op : operators) {
      if (op.definition().name == call.type) launch = Prepare(op, call);
    }
  } catch (const std::exception& error) {
    launch = {{error.what()}};
  }
  wire::Send(link, launch);
}

int Listen(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path)
    throw Refusal(path + " is too long for a socket; set TMPDIR to a shorter path");
  path.copy(address.sun_path, path.size());
  const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, SOMAXCONN) != 0) {
    Must(FileError("listen at", path));
  }
  return listener;
}

}  // namespace

bool CallsAclnn(const fs::path& source) {
  const auto includes =
      compiler::RewriteSource(compiler::WithLineFeeds(ReadFile(source).value_or(""))).includes;
  return std::ranges::any_of(includes, [](const fs::path& name) {
    return name.filename().string().starts_with("aclnn_");
  });
}

// The recorder waits for every child of this process, so the service is an orphan.
AclnnProgram::AclnnProgram(const Request& request, const Words& operators)
    : scratch_(request.scratch) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    Must(FileError("open", "a socket"));
  service_ = ends[0];
  const pid_t child = fork();
  if (child == 0) {
    if (fork() != 0) _exit(0);
    close(service_);
    Serve(request, operators, ends[1]);
  }
  close(ends[1]);
  if (child > 0) WaitFor(child);
  std::string refusal;
  if (!wire::Receive(service_, refusal)) refusal = "the build of the aclnn pair was killed";
  if (refusal.empty()) return;
  close(service_);
  throw Refusal(refusal);
}

AclnnProgram::~AclnnProgram() {
  shutdown(service_, SHUT_WR);
  std::string nothing;
  wire::Receive(service_, nothing);
  close(service_);
}

void AclnnProgram::Serve(const Request& request, const Words& folders, int parent) {
  try {
    std::deque<Operator> operators;
    for (const std::string& folder : folders) {
      operators.emplace_back(
          Request{folder, request.flags, scratch_ / absl::StrCat("operator", operators.size())},
          nullptr, AllProcessors());
    }
    const int listener = Listen(scratch_ / "aclnn");
    Build(request, operators, scratch_ / "aclnn");
    wire::Send(parent, std::string());
    for (pollfd waits[] = {{parent, POLLIN}, {listener, POLLIN}}; waits[0].revents == 0;) {
      if (poll(waits, 2, -1) <= 0 || waits[1].revents == 0) continue;
      const int link = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
      Answer(operators, link);
      close(link);
    }
  } catch (const std::exception& error) {
    wire::Send(parent, std::string(error.what()));
  }
  _exit(0);
}

}  // namespace npusan::operators
