// `npusan case`, which starts a case for `npusan run --case`.
#include <memory>

#include "cli/build_arguments.h"
#include "common/process/process.h"
#include "common/system/files.h"
#include "simulator/cases/operator_run.h"

namespace npusan::cli {
namespace {

struct CaseArguments : BuildArguments {
  std::string source;
  std::string output;
  std::string kernel;
  std::string tiling_key;
};

absl::Status WriteSkeleton(const CaseArguments& arguments) {
  if (std::filesystem::is_regular_file(arguments.output)) {
    return absl::AlreadyExistsError(arguments.output + " exists; remove it, or name another file");
  }
  const auto scratch = ScratchFolder::Make();
  if (!scratch.ok()) return scratch.status();
  const std::string text =
      operators::Skeleton({arguments.source, arguments.Flags(), scratch->path()}, arguments.kernel,
                          arguments.tiling_key);
  return arguments.output.empty() ? Print(text) : WriteFile(arguments.output, text);
}

}  // namespace

Command CaseCommand() {
  auto arguments = std::make_shared<CaseArguments>();
  std::vector<Option> options = arguments->Options();
  options.insert(options.begin(),
                 {{"source", &arguments->source, "The kernel's file", true},
                  {"-o,--output", &arguments->output, "A new file for the case (standard output)"},
                  {"--kernel", &arguments->kernel, "Which kernel, if the file has several"},
                  {"--tiling-key", &arguments->tiling_key, "Which tiling key (the first)"}});
  return {"case", "Write the skeleton of a case for run --case", options, nullptr, [arguments] {
            const absl::Status status = WriteSkeleton(*arguments);
            return status.ok() ? 0 : Fail(status);
          }};
}

}  // namespace npusan::cli
