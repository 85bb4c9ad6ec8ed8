// `npusan info` and `npusan dump`.
#include <iostream>
#include <memory>

#include "analyzer/text.h"
#include "analyzer/views/summary.h"
#include "analyzer/wording.h"
#include "cli/commands.h"
#include "common/system/files.h"
#include "common/vendor/record_dump.h"

namespace npusan::cli {

Command InfoCommand() {
  struct Arguments {
    std::string trace;
    std::string format = "text";
  };
  auto arguments = std::make_shared<Arguments>();
  return {"info",
          "Summarize a trace and its coverage",
          {{"--format", &arguments->format, "The summary's format", false, {"text", "json"}},
           {"trace", &arguments->trace, "The trace", true}},
          nullptr,
          [arguments] {
            const auto trace = Trace::Open(arguments->trace);
            if (!trace.ok()) return Fail(trace.status());
            const Summary summary = Summarize(**trace);
            const absl::Status status =
                Print(arguments->format == "json" ? JsonSummary(summary) : TextSummary(summary));
            return status.ok() ? 0 : Fail(status);
          }};
}

Command DumpCommand() {
  auto path = std::make_shared<std::string>();
  return {"dump",
          "Print every event of a trace",
          {{"trace", path.get(), "The trace", true}},
          nullptr,
          [path] {
            const auto trace = Trace::Open(*path);
            if (!trace.ok()) return Fail(trace.status());
            Dump(**trace, std::cout);
            vendor::DumpRecords(
                **trace, [](const Site& site) { return Printable(Where(site)); }, std::cout);
            return std::cout.flush() ? 0 : Fail(FileError("write", "the output"));
          }};
}

}  // namespace npusan::cli
