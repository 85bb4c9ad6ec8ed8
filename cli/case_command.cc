// `npusan case`, which starts a case for `npusan run --case`.
#include <memory>

#include "cli/build_arguments.h"
#include "common/process/process.h"
#include "common/system/files.h"
#include "simulator/operators/shape_run.h"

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
  const operators::Request request{arguments.source, arguments.Flags(), scratch->path()};
  const bool is_of_shapes = std::filesystem::is_directory(arguments.source);
  if (is_of_shapes && !(arguments.kernel + arguments.tiling_key).empty()) {
    return absl::InvalidArgumentError(
        "--kernel and --tiling-key need the kernel's file, not a folder");
  }
  const std::string text =
      is_of_shapes
          ? operators::ShapeSkeleton(
                operators::Operator(request, nullptr, operators::AllProcessors()).definition())
          : operators::Skeleton(request, arguments.kernel, arguments.tiling_key);
  return arguments.output.empty() ? Print(text) : WriteFile(arguments.output, text);
}

}  // namespace

Command CaseCommand() {
  auto arguments = std::make_shared<CaseArguments>();
  std::vector<Option> options = arguments->Options();
  options.insert(
      options.begin(),
      {{"source", &arguments->source,
        "The operator's folder for a case of shapes, or the kernel's file for one with tiling",
        true},
       {"-o,--output", &arguments->output, "A new file for the case (standard output)"},
       {"--kernel", &arguments->kernel, "Which kernel, if the file has several"},
       {"--tiling-key", &arguments->tiling_key, "Which tiling key (the first)"}});
  return {"case", "Write the skeleton of a case for run --case", options, nullptr, [arguments] {
            const absl::Status status = WriteSkeleton(*arguments);
            return status.ok() ? 0 : Fail(status);
          }};
}

}  // namespace npusan::cli
