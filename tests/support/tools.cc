#include "tests/support/tools.h"

#include "common/system/files.h"

namespace npusan::testing {

namespace fs = std::filesystem;

fs::path SourcePath(const std::string& relative) { return fs::path(NPUSAN_SOURCE_DIR) / relative; }
fs::path BuildPath(const std::string& relative) { return fs::path(NPUSAN_BINARY_DIR) / relative; }

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << '\n' << outcome.out << outcome.err;
}

ToolTest::ToolTest() : scratch_(ScratchFolder::Make().value()) {}

void ToolTest::Write(const std::string& name, std::string_view contents) const {
  fs::create_directories(Path(name).parent_path());
  ASSERT_TRUE(WriteFile(Path(name), contents).ok());
}

std::string ToolTest::Read(const std::string& name) const {
  return ReadFile(Path(name)).value_or("");
}

Outcome ToolTest::Shell(const Words& command) const {
  Words words{"sh", "-c", R"(cd "$0" && exec "$@" >.out </dev/null)", scratch_.path()};
  words.insert(words.end(), command.begin(), command.end());
  const int status = WaitFor(Spawn({words, {}, Path(".err")}).value());
  return {status, Read(".out"), Read(".err")};
}

Outcome ToolTest::Npusan(Words arguments) const {
  arguments.insert(arguments.begin(), BuildPath("bin/npusan"));
  return Shell(arguments);
}

Outcome ToolTest::Compile(const fs::path& source, const Words& flags) const {
  Words words{
      "cc",     "--cce-auto-sync=off", "-I", SourcePath("tests/programs/cases"), source, "-o",
      "program"};
  words.insert(words.end(), flags.begin(), flags.end());
  return Npusan(words);
}

Outcome ToolTest::Record(const Words& arguments) const {
  Words words{"record", "-o", "trace.npt", "--", "./program"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return Npusan(words);
}

}  // namespace npusan::testing
