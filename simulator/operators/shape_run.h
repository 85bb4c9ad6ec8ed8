// `npusan run --case` for a case of shapes.
#pragma once

#include "simulator/operators/operator.h"
#include "simulator/operators/shape_case.h"

namespace npusan::operators {

class ShapeRun {
 public:
  // Refuses a case that the operator's host code refuses, in the words of that code.
  ShapeRun(const Request& request, const Field& root, const std::string& output_folder);

  const OperatorRun& run() const { return *run_; }
  bool has_guessed_contents() const { return has_guessed_contents_; }
  std::string DescribeTiling() const;

 private:
  wire::Tiling tiling_;
  bool has_guessed_contents_ = false;
  std::optional<OperatorRun> run_;
};

}  // namespace npusan::operators
