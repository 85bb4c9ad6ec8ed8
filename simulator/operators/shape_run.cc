#include "simulator/operators/shape_run.h"

#include "absl/strings/str_cat.h"

namespace npusan::operators {

ShapeRun::ShapeRun(const Request& request, const Field& root, const std::string& output_folder) {
  root.Get("arguments").Items();
  // The recorder would wait for the host code's processes, so they end with this call.
  Operator op(request, &root, AllProcessors());
  ShapeCase shapes(root, op.definition(), CombinationsFor(root, op.definition())[0]);
  tiling_ = op.Tile(shapes);
  if (!tiling_.refusal.empty()) {
    root.Refuse(absl::StrCat(tiling_.has_crashed ? "breaks" : "is refused by", " the host code of ",
                             op.definition().name, ": ", tiling_.refusal));
  }
  shapes.TakeShapes(tiling_);
  has_guessed_contents_ = shapes.has_guessed_contents();
  const HostAnswer answer{&op.definition(), PaddedData(tiling_)};
  run_.emplace(op.request(), WithTiling(shapes.root(), tiling_), output_folder, op.builds(),
               &answer);
}

std::string ShapeRun::DescribeTiling() const {
  return absl::StrCat("the tiling function chose the key ", tiling_.key, ", ", tiling_.blocks,
                      tiling_.blocks == 1 ? " block" : " blocks", " and a workspace of ",
                      tiling_.workspace, " bytes");
}

}  // namespace npusan::operators
