#include "common/host/calls.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace npusan {
namespace {

CallInfo Parse(CallInfo info, absl::string_view parameters) {
  for (const absl::string_view parameter :
       absl::StrSplit(parameters, absl::ByAnyChar("(,)"), absl::SkipWhitespace())) {
    if (absl::StrContains(parameter, "Text ")) info.text_mask |= 1U << info.arguments.size();
    const absl::string_view name = parameter.substr(parameter.rfind(' ') + 1);
    info.arguments.emplace_back(name.data(), name.size());
  }
  return info;
}

// By id. An unused one has no name.
std::vector<CallInfo> MakeTable() {
  struct Row {
    uint32_t id;
    const char* name;
    Call meaning;
    CallInfo::Role role;
    const char* parameters;  // Null for an alias.
  };
  static constexpr Row kRows[] = {
#define NPUSAN_CALL(id, name, role, parameters, arguments) \
  {id, #name, Call::name, CallInfo::Role::k##role, #parameters},
#define NPUSAN_ALIAS(id, name, meaning, ...) {id, #name, Call::meaning, {}, nullptr},
#include "common/host/calls.def"
  };
  std::vector<CallInfo> table(std::ranges::max(kRows, {}, &Row::id).id + 1);
  for (const Row& row : kRows) {
    CallInfo info = row.parameters != nullptr ? Parse({row.meaning, {}, row.role}, row.parameters)
                                              : table.at(static_cast<uint32_t>(row.meaning));
    info.name = row.name;
    table[row.id] = std::move(info);
  }
  return table;
}

}  // namespace

const CallInfo* FindCall(uint32_t id) {
  static const std::vector<CallInfo> table = MakeTable();
  return id < table.size() && !table[id].name.empty() ? &table[id] : nullptr;
}

}  // namespace npusan
