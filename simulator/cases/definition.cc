#include "simulator/cases/definition.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace npusan::operators {

std::vector<std::string> Definition::RecordNames() const {
  std::vector<std::string> names;
  names.reserve(records.size());
  for (const auto& [record, fields] : records) names.push_back(record);
  return names;
}

std::string Definition::RegisteredRecord(std::optional<uint64_t> key) const {
  if (const auto found = registered.find(key ? absl::StrCat(name, "_", *key) : name);
      found != registered.end()) {
    return found->second;
  }
  return !key && registered.size() == 1 ? registered.begin()->second : "";
}

std::string Definition::Structs(const std::set<std::string>& names,
                                std::set<std::string> defined) const {
  std::string code;
  const auto add = [&](const auto& self, const std::string& wanted) -> void {
    const auto record = records.find(wanted);
    if (record == records.end() || !defined.insert(wanted).second) return;
    for (const std::string& used : record->second.uses) self(self, used);
    code += record->second.code;
  };
  for (const std::string& wanted : names) add(add, wanted);
  return code;
}

std::optional<size_t> Definition::InputOf(size_t port) const {
  for (size_t input = 0; input < port; ++input) {
    if (ports[input].name == ports[port].name) return input;
  }
  return std::nullopt;
}

bool IsSameName(const std::string& a, const std::string& b) {
  return absl::EqualsIgnoreCase(absl::StrReplaceAll(a, {{"_", ""}}),
                                absl::StrReplaceAll(b, {{"_", ""}}));
}

}  // namespace npusan::operators
