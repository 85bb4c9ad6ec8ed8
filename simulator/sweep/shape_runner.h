// Tiles and runs the shapes of a sweep. All of it is thread-safe, and does each thing once.
#pragma once

#include "analyzer/report/results.h"
#include "simulator/operators/operator.h"
#include "simulator/sweep/choice.h"
#include "simulator/sweep/line_coverage.h"
#include "simulator/sweep/sweep_case.h"

namespace npusan::sweep {

// Checks the trace of a run, and adds what only its case knows.
using Check = std::function<Results(const operators::OperatorRun& run, const std::string& trace)>;

class ShapeRunner {
 public:
  struct Plan {
    std::optional<operators::ShapeCase> shapes;
    wire::Tiling tiling;
    Tiled tiled;
  };
  struct Outcome {
    std::string refusal;  // Why it did not run, or empty.
    Results results;
    std::set<uint64_t> keys;  // Those of the kernel.
  };

  ShapeRunner(operators::Operator& op, const std::vector<SweepCase>& cases, bool are_guessed,
              Check check)
      : op_(op), cases_(cases), are_guessed_(are_guessed), check_(std::move(check)) {}

  const Plan& Tile(const Point& point);
  // The point must have a tiling.
  const Outcome& Run(const Point& point);
  // The same from the case as `file` has it, so that findings cite that.
  Outcome Run(const Point& point, const std::string& text, const std::string& file);
  // A case for `npusan run --case`, which may lie anywhere.
  operators::Field CaseOf(const Point& point);

  const LineCoverage& coverage() const { return coverage_; }

 private:
  Outcome Launch(const Point& point, operators::Field root);

  operators::Operator& op_;
  const std::vector<SweepCase>& cases_;
  bool are_guessed_;
  Check check_;
  operators::Memo<Plan, Point> plans_;
  operators::Memo<Outcome, Point> outcomes_;
  LineCoverage coverage_;
};

}  // namespace npusan::sweep
