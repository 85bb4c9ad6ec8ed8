#include "doctor/runtime_trial.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>

namespace npusan::doctor {
namespace {

// A release's number does not tell its arrangement, but the place of a symbol does.
std::string Arrangement(void* runtime) {
  Dl_info place{};
  if (dladdr(dlsym(runtime, "aclrtMallocImpl"), &place) == 0) {
    return "as before CANN 8.5, with no aclrtXImpl layer";
  }
  const std::string name = std::filesystem::path(place.dli_fname).filename();
  return (name == "libruntime.so"       ? "as in CANN 9.2, with aclrtXImpl in "
          : name == "libacl_rt_impl.so" ? "as in CANN 8.5 to 9.1, with aclrtXImpl in "
                                        : "with aclrtXImpl in ") +
         name;
}

}  // namespace

void TryRuntime(const std::string& library, const std::string& notes) {
  std::ofstream out(notes);
  out << std::unitbuf;
  // The runtime's own messages would break up the report.
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  void* runtime = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (runtime == nullptr) {
    out << "unloadable " << dlerror() << '\n';
    return;
  }
  out << "arrangement " << Arrangement(runtime) << '\n';
  const auto succeeds = [&]<typename... Arguments>(const char* key, const char* name,
                                                   Arguments... arguments) {
    const auto function = reinterpret_cast<int32_t (*)(Arguments...)>(dlsym(runtime, name));
    const int32_t status = function == nullptr ? -1 : function(arguments...);
    if (status == 0) return true;
    out << key << ' ' << name
        << (function == nullptr ? " is missing" : " fails with status " + std::to_string(status))
        << '\n';
    return false;
  };
  if (!succeeds("deviceless", "aclInit", static_cast<const char*>(nullptr)) ||
      !succeeds("deviceless", "aclrtSetDevice", 0)) {
    return;
  }
  const auto chip = reinterpret_cast<const char* (*)()>(dlsym(runtime, "aclrtGetSocName"));
  if (chip != nullptr && chip() != nullptr) out << "chip " << chip() << '\n';
  constexpr int kToHost = 2;
  void* memory = nullptr;
  std::array<char, kTrialBytes> copy{};
  if (succeeds("failed", "aclrtMalloc", &memory, kTrialBytes, 0) &&
      succeeds("failed", "aclrtMemset", memory, kTrialBytes, 1, kTrialBytes) &&
      succeeds("failed", "aclrtMemcpy", copy.data(), kTrialBytes, memory, kTrialBytes, kToHost) &&
      succeeds("failed", "aclrtFree", memory) && succeeds("failed", "aclrtResetDevice", 0) &&
      succeeds("failed", "aclFinalize")) {
    out << "done yes\n";
  }
}

}  // namespace npusan::doctor
