// `npusan run SOURCE --case CASE` and `npusan case SOURCE`. Both throw an exception whose message
// names what is wrong.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace npusan::operators {

struct Request {
  std::string source;
  std::vector<std::string> flags;  // As for `npusan cc`.
  std::string scratch;
  bool checks_nan = false;
};

class OperatorRun {
 public:
  struct Output {
    std::string name;
    bool was_compared = false;
    bool was_changed = false;
    std::string difference;  // A sentence, or empty.
    uint32_t line = 0;       // In the case.
  };

  // Reads the case and builds the program.
  OperatorRun(const Request& request, const std::string& case_file, std::string output_folder);
  ~OperatorRun();

  std::string program() const;
  const std::string& kernel() const;

  // After the program has run, saves and compares the outputs. None if the launch did not end.
  std::vector<Output> CollectOutputs() const;
  // If so, a run that changed no output may have missed all of the kernel's branches.
  bool MayLackItsKey(bool has_stored) const;
  // Adds the tiling key to a capture of the launch. It is compiled in, so no hook sees it.
  void CompleteCapture(const std::string& folder) const;

 private:
  class Case;

  std::unique_ptr<Case> case_;
};

// A case with every argument and tiling field. `kernel` and `tiling_key` may be empty.
std::string Skeleton(const Request& request, const std::string& kernel,
                     const std::string& tiling_key);

}  // namespace npusan::operators
