// A case with dimensions and choices, which stands for many cases of shapes.
#pragma once

#include "simulator/operators/shape_case.h"
#include "simulator/sweep/formula.h"
#include "simulator/sweep/space.h"

namespace npusan::sweep {

class SweepCase {
 public:
  // Refuses what would be wrong for every shape. `definition` must outlive this.
  SweepCase(operators::Field root, const operators::Definition& definition);

  // The first is the combination of types, and the dimensions follow.
  const std::vector<Axis>& axes() const { return axes_; }
  const operators::Field& root() const { return root_; }

  // Whether the values meet the constraints, and give no negative extent and no more elements.
  bool Admits(const Values& values, uint64_t most_elements) const;
  operators::ShapeCase At(const Values& values) const;
  // Such as "rows = 3, columns = 65".
  std::string Describe(const Values& values) const;

 private:
  void ReadDimension(const operators::Field& field);
  Axis TypesAxis() const;
  Variables VariablesOf(const Values& values) const;
  // Nothing if a formula has no value.
  std::optional<operators::Field> Fill(const Values& values) const;

  operators::Field root_;
  const operators::Definition* definition_;
  std::vector<Axis> axes_{1};
  std::vector<operators::Field> shapes_;
};

}  // namespace npusan::sweep
