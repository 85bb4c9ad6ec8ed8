// Runs the built npusan as a user would.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/process/process.h"
#include "gtest/gtest.h"

namespace npusan::testing {

using Words = std::vector<std::string>;

// A path in the repository, and one in the build tree.
std::filesystem::path SourcePath(const std::string& relative);
std::filesystem::path BuildPath(const std::string& relative);

struct Outcome {
  int status = -1;
  std::string out;
  std::string err;
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

// A test with a scratch folder, in which its commands run.
class ToolTest : public ::testing::Test {
 protected:
  ToolTest();

  std::filesystem::path Path(const std::string& name) const { return scratch_.path() / name; }
  void Write(const std::string& name, std::string_view contents) const;
  std::string Read(const std::string& name) const;

  Outcome Shell(const Words& command) const;
  Outcome Npusan(Words arguments) const;

  // Builds "program" from `source`, which may include case.h. Automatic sync is off.
  Outcome Compile(const std::filesystem::path& source, const Words& flags = {}) const;
  // Records "program" into "trace.npt".
  Outcome Record(const Words& arguments = {}) const;

 private:
  ScratchFolder scratch_;
};

}  // namespace npusan::testing
