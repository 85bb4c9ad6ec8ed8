// Which sources make an operator's host code. A library builds the host code of all its operators
// as one, so an operator may use any of it. npusan compiles only what the linker misses.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace npusan::operators {

using Paths = std::vector<std::filesystem::path>;

// The sources in and below `folder`, sorted, without those of aclnn and of other parts of a
// package.
Paths HostSourcesIn(const std::filesystem::path& folder);

// By the names below `folder`, such as arch35.
bool IsForAnotherChip(const std::filesystem::path& source, const std::filesystem::path& folder);

// Whether `source` looks as if it defines a symbol, which is mangled.
bool MayDefine(const std::string& source, const std::string& symbol);
// Whether it looks as if it registers a function or a tiling record for the operator.
bool MayRegister(const std::string& source, const std::string& type);

}  // namespace npusan::operators
