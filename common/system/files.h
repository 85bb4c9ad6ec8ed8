// Whole-file reads and writes whose errors name the file and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

// Returns from the calling function if `expression`, an absl::Status, is an error.
#define NPUSAN_RETURN_IF_ERROR(expression) \
  if (absl::Status npusan_status = (expression); !npusan_status.ok()) return npusan_status

namespace npusan {

// "cannot ACTION PATH: " and what errno says.
absl::Status FileError(std::string_view action, const std::filesystem::path& path);

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);
absl::Status WriteFile(const std::filesystem::path& path, std::string_view contents);

}  // namespace npusan
