// What the tests of reports share.
#pragma once

#include <nlohmann/json.hpp>

#include "common/system/files.h"
#include "gmock/gmock.h"
#include "tests/support/tools.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {

using ::testing::HasSubstr;
using ::testing::Not;
using Json = nlohmann::json;

constexpr LaunchShape kOneCore{.blocks = 1, .vectors_per_block = 1};

// Markup, a terminal's commands, a byte that is not UTF-8, and a change of direction.
inline const std::string kHostile =
    "</script><img src=x>&\"]]>[a](1){0}\x1b[2J\x9b\xe2\x80\xae\xe2\x80\xac/*DATA*/";

// A race between `line` and the next, in test.asc. An unrelated flag lies between the two.
inline void AddRace(TraceBuilder& trace, uint32_t line) {
  const uint64_t data = trace.Zeroed(256);
  trace.Launch(kOneCore, [&](CoreBuilder& core) {
    core.At(line).Load(0, data, 256).Sync(Pipe::kMte2, Pipe::kMte3).At(line + 1).Double(256, 0);
  });
}

inline std::string RacyTrace(uint32_t line) {
  TraceBuilder trace;
  AddRace(trace, line);
  return trace.Finish();
}

inline std::string CleanTrace() {
  TraceBuilder trace;
  trace.Launch(kOneCore, [&](CoreBuilder& core) { core.Fill(0); });
  return trace.Finish();
}

// A failed call that cites one frame.
inline std::string TraceCiting(const Frame& frame, const std::string& label = "") {
  std::string file;
  TraceWriter writer([&](std::string_view bytes) { file += bytes; });
  writer.AddLabel(label);
  const uint32_t site =
      writer.AddCallSite(Index(Call::aclrtFree), kFirstArgument + 1, writer.AddStack({&frame, 1}));
  ColumnEncoder calls;
  calls.Add(site, std::array<uint64_t, kFirstArgument + 1>{1, 2, 0, 100000, 0x124000000000}, {});
  writer.AddCalls(1, 1, calls);
  writer.Finish(0);
  return file;
}

class ReportTest : public ToolTest {
 protected:
  Json JsonIn(const std::string& name) const { return Json::parse(Read(name)); }

  // Runs a script with the built npusan on the path.
  Outcome Script(const std::string& script) const {
    return Shell({"bash", "-ec", "PATH=$0:$PATH\n" + script, BuildPath("bin")});
  }

  void Copy(const std::string& from, const std::string& to) const {
    Write(to, ReadFile(SourcePath(from)).value());
  }
};

}  // namespace npusan::testing
