// A case that gives only shapes, types and attributes. The operator's definition and host code give
// the rest.
#pragma once

#include "simulator/cases/definition.h"
#include "simulator/cases/field.h"
#include "simulator/include/npusan/operator/host_code/wire.h"

namespace npusan::operators {

// Whether the operator's host code has to complete the case.
bool IsShapeCase(const Field& root);

// The combinations of types and formats in the definition that fit the case, by their positions.
// Never empty, and no two are the same in what the case has.
std::vector<size_t> CombinationsFor(const Field& root, const Definition& definition);

class ShapeCase {
 public:
  // Lists every input and output in the kernel's order, with its type and its contents.
  ShapeCase(Field root, const Definition& definition, size_t combination);

  const Field& root() const { return root_; }
  size_t combination() const { return combination_; }
  // An integer input has zeros for want of contents, which may be no valid indices.
  bool has_guessed_contents() const { return has_guessed_contents_; }
  // Of all tensors whose shapes are known.
  uint64_t CountElements() const;

  wire::Call Call() const;
  // Takes the shapes of the outputs. After that, root() is a case that needs no inference.
  void TakeShapes(const wire::Tiling& tiling);

 private:
  Field Describe(const Field* given, size_t port, const Field& list);
  void CompleteTensor(Field& tensor, size_t port, size_t item);
  void CompleteAttributes();
  wire::Tensors TensorsOf(size_t port) const;

  Field root_;
  const Definition* definition_;
  size_t combination_;
  bool has_guessed_contents_ = false;
};

// `root` with the key, the blocks and the workspace, for an OperatorRun.
Field WithTiling(Field root, const wire::Tiling& tiling);
// What that run takes as its tiling data.
std::string PaddedData(const wire::Tiling& tiling);

// The case of a call. Attributes that the call lacks are left out.
Field CaseOf(const wire::Call& call, const Definition& definition, const std::string& file);

// A case to fill in, for `npusan case FOLDER`.
std::string ShapeSkeleton(const Definition& definition);

}  // namespace npusan::operators
