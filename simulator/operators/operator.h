// An operator project whose own host code runs: its definition, its shape inference and its tiling.
#pragma once

#include <memory>

#include "simulator/cases/operator_run.h"
#include "simulator/operators/host_build.h"
#include "simulator/operators/host_server.h"
#include "simulator/operators/shape_case.h"

namespace npusan::operators {

// The folder with op_host and op_kernel that is or holds `path`. Empty if there is none.
std::filesystem::path ProjectOf(const std::filesystem::path& path);

class Operator {
 public:
  // The request's source is the operator's folder or its kernel's file. So many threads may ask for
  // tilings at once. The -I and -D of `root`, which may be null, apply to the host code too.
  Operator(const Request& request, const Field* root, size_t jobs);

  const Definition& definition() const { return definition_; }
  const std::filesystem::path& project() const { return project_; }
  // With the kernel's file as its source.
  const Request& request() const { return request_; }
  HostBuild& build() { return build_; }
  Builds& builds() { return builds_; }

  // These two are thread-safe.
  wire::Tiling Tile(const ShapeCase& shapes);
  const BuiltKernel& KernelFor(const ShapeCase& shapes, const wire::Tiling& tiling);
  // Whether one of its CMake files has `word`, such as its kind of aclnn pair.
  bool BuildFilesHave(const char* word) const;
  // The calls of its tiling tests that its tiling function accepts.
  std::vector<wire::Call> TestedCalls();

 private:
  const wire::Operator& Choose() const;
  std::filesystem::path KernelFile(const wire::Operator& described) const;

  Request request_;
  std::filesystem::path project_;
  HostBuild build_;
  Builds builds_;
  std::unique_ptr<HostServer> server_;
  Definition definition_;
  bool is_called_by_hand_ = BuildFilesHave("aclnn_exclude");
  std::once_flag has_looked_at_kernel_;
  bool uses_cubes_ = false;
};

// The name of the further output in which a kernel leaves the shapes that it has decided.
constexpr char kShapesPort[] = "shape_out";

}  // namespace npusan::operators
