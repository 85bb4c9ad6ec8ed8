#include "common/host/calls.h"

#include "absl/container/flat_hash_map.h"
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

}  // namespace

const CallInfo* FindCall(uint32_t id) {
  static const absl::flat_hash_map<uint32_t, CallInfo> table{
#define NPUSAN_CALL(id, name, role, parameters, arguments) \
  {id, Parse({Call::name, #name, CallInfo::Role::k##role}, #parameters)},
#include "common/host/calls.def"
#undef NPUSAN_CALL
  };
  const auto found = table.find(id);
  return found == table.end() ? nullptr : &found->second;
}

}  // namespace npusan
