// `npusan merge`.
#include <memory>

#include "analyzer/report/formats.h"
#include "cli/report_arguments.h"

namespace npusan::cli {

Command MergeCommand() {
  struct Arguments : ReportArguments {
    std::vector<std::string> reports;
  };
  auto arguments = std::make_shared<Arguments>();
  std::vector<Option> options = arguments->Options();
  options.push_back({"reports", &arguments->reports, "JSON reports of check or merge", true});
  return {"merge", "Join JSON reports into one, in any format; exits as check does", options,
          nullptr, [arguments] {
            const auto reporter = Reporter::Make(*arguments, arguments->reports, "json");
            if (!reporter.ok()) return Fail(reporter.status());
            std::vector<Results> parts;
            for (const std::string& path : arguments->reports) {
              auto part = ReadJsonReport(path);
              parts.push_back(part.ok() ? *std::move(part)
                                        : Unreadable(path, std::string(part.status().message())));
            }
            return reporter->Finish(Merge(std::move(parts)));
          }};
}

}  // namespace npusan::cli
