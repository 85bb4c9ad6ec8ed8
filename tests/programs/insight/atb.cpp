// Stands in for libatb.so: a runner with its functions' names, which runs a function of the
// program.
#include <string>

namespace atb {

struct RunnerVariantPack;

struct Runner {
  std::string GetOperationName() const;
  int Execute(RunnerVariantPack& pack);

  const char* name;
  void (*body)(void* data);
  void* data;
};

std::string Runner::GetOperationName() const { return name; }

int Runner::Execute(RunnerVariantPack&) {
  body(data);
  return 0;
}

}  // namespace atb
