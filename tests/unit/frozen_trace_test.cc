// A trace of a released format must open, whole, in every later release. The files under
// tests/frozen are never written again: a new format version adds its own.
#include "absl/strings/str_split.h"
#include "analyzer/analyze.h"
#include "common/system/files.h"
#include "gmock/gmock.h"
#include "tests/support/tools.h"
#include "tests/support/trace_builder.h"

namespace npusan::testing {
namespace {

TEST(FrozenTrace, Version1GivesItsFindings) {
  const Report report = Analyze(Trace::Open(SourcePath("tests/frozen/v1.trace")).value(), "");
  EXPECT_TRUE(report.complete());
  EXPECT_EQ(report.coverage.launches, 3);
  EXPECT_EQ(report.coverage.instructions, 25);
  EXPECT_THAT(Found(report), ::testing::ElementsAre("deadlock 6", "out-of-bounds 3", "race 1 2",
                                                    "race 4 5", "uninitialized-read 7"));
}

// A line is "instruction" or "call", an id, a name and the operands. Later versions may add
// operands.
TEST(FrozenTrace, IdsOfVersion1KeepTheirMeaning) {
  const std::string text = ReadFile(SourcePath("tests/frozen/v1.ids")).value();
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    const Words frozen = absl::StrSplit(line, ' ');
    const uint32_t id = std::stoul(frozen[1]);
    Words now{frozen[0], frozen[1]};
    if (const CallInfo* call = FindCall(id); call != nullptr && frozen[0] == "call") {
      now.emplace_back(call->name);
      now.insert(now.end(), call->arguments.begin(), call->arguments.end());
    } else if (const InstructionInfo* instruction = FindInstruction(id)) {
      now.emplace_back(instruction->name);
      for (const Operand& operand : instruction->operands) now.emplace_back(operand.name);
    }
    now.resize(frozen.size());
    EXPECT_EQ(now, frozen);
  }
}

}  // namespace
}  // namespace npusan::testing
