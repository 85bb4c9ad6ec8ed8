// One launch of a kernel from a case, and `npusan case SOURCE`. Both throw an exception whose
// message names what is wrong.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "simulator/cases/case_kernel.h"
#include "simulator/cases/output_folder.h"
#include "simulator/cases/parallel.h"

namespace npusan::operators {

struct Request {
  std::string source;
  std::vector<std::string> flags;  // As for `npusan cc`.
  std::string scratch;
  bool checks_nan = false;
};

// What the runs of one operator share, so that each thing is compiled once.
class Builds {
 public:
  explicit Builds(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // All of these are thread-safe.
  std::filesystem::path NewFolder();
  const BuiltKernel& KernelFor(const Request& request, const Field& root, const CaseMemory& memory,
                               const Definition& definition);
  const std::filesystem::path& ProgramFor(const std::string& source);

 private:
  std::filesystem::path folder_;
  std::atomic<size_t> count_ = 0;
  Memo<BuiltKernel> kernels_;
  Memo<std::filesystem::path> programs_;
};

// What the operator's own host code has said about a case.
struct HostAnswer {
  const Definition* definition;
  std::string tiling;
};

class OperatorRun {
 public:
  struct Output {
    std::string name;
    bool was_compared = false;
    bool was_changed = false;
    std::string difference;  // A sentence, or empty.
    uint32_t line = 0;       // In the case.
    uint32_t column = 0;
  };

  // Builds the program. Outputs are not saved if `output_folder` is empty. With `answer`, the case
  // has an empty "tiling", which only tells the line.
  OperatorRun(const Request& request, Field root, const std::string& output_folder, Builds& builds,
              const HostAnswer* answer = nullptr);
  OperatorRun(const OperatorRun&) = delete;

  // The program is killed after so many CPU seconds, unless that is 0.
  std::vector<std::string> Command(uint32_t most_seconds = 0) const;
  const Field& root() const { return root_; }
  const BuiltKernel& built() const { return built_; }
  // A frame in the case has the column of the tensor that its call is about. Empty for any other.
  std::string TensorAt(uint32_t column) const;

  // After the program has run, saves and compares the outputs. None if the launch did not end.
  std::vector<Output> CollectOutputs() const;
  // Adds the tiling key to a capture of the launch. It is compiled in, so no hook sees it.
  void CompleteCapture(const std::string& folder) const;

 private:
  void ProtectFiles() const;
  void MakeRoomForOutputs() const;
  void InitializeOutputs(const Definition& definition);
  void AddTiling(const Field& field, const std::optional<Layout>& layout);
  std::vector<Layout> Compile(const Request& request);
  std::vector<Layout> Compile(const Request& request, const HostAnswer& answer, Builds& builds);

  std::filesystem::path scratch_;
  std::optional<OutputFolder> output_folder_;
  Field root_;
  CaseMemory memory_;
  BuiltKernel built_;
  std::filesystem::path program_;
};

// A case with every argument and tiling field. `kernel` and `tiling_key` may be empty.
std::string Skeleton(const Request& request, const std::string& kernel,
                     const std::string& tiling_key);

}  // namespace npusan::operators
