// Makes the user's Ascend C headers usable, from a CANN installation or a source checkout.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace npusan::compiler {

struct AscendcHeaders {
  std::vector<std::string> flags;
  std::vector<std::string> library_roots;
  std::vector<std::string> tensor_roots;  // Those of the interface that takes tensors.
  // Where to write the headers that ForwardHeader makes. It is searched before the links.
  std::filesystem::path forwarding;
  std::filesystem::path links;
  // The few headers that print or hold assembly. Reading all of them would slow every build.
  std::vector<std::filesystem::path> files_to_rewrite;
  // The text to show for those that hold the library's buffers, tensors and queues.
  std::map<std::filesystem::path, std::string> hooked;
  std::filesystem::path host_libraries;  // Such as the tiling library. Empty for a checkout.
};

// The folder of an installation or a checkout that holds Ascend C's include/ and impl/.
absl::StatusOr<std::filesystem::path> FindAscendc(const std::filesystem::path& folder);

// Writes into `scratch` what an installation has and a checkout lacks.
absl::StatusOr<AscendcHeaders> PrepareAscendc(const std::filesystem::path& folder,
                                              const std::filesystem::path& scratch);

// If `name` is a header under one of an installation's other folder names, such as "lib", makes
// it include the real file. Through a link, that file and those it includes would go by paths that
// are not rewritten and that last no longer than the build.
absl::Status ForwardHeader(const AscendcHeaders& headers, const std::filesystem::path& name);

}  // namespace npusan::compiler
