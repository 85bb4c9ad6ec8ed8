#include "analyzer/driver/checker_list.h"

#include <dlfcn.h>

#include <algorithm>
#include <stdexcept>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "analyzer/checkers/checkers.h"
#include "analyzer/finding_set.h"
#include "analyzer/plugin.h"
#include "analyzer/text.h"

namespace npusan {
namespace {

// The portable npusan has its own copy of GCC's unwinder, which aborts on an exception from a
// plug-in unless it has handled one of its own before.
void PrepareUnwinder() {
  try {
    throw std::exception();
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace

CheckerList::CheckerList() {
  constexpr bool kParallel = true, kSerial = false;
#define NPUSAN_CHECKER(function, parallel, ...)  \
  checkers_.push_back(CheckerInfo{__VA_ARGS__}); \
  checkers_.back().make = function;              \
  checkers_.back().is_parallel = parallel;
#include "analyzer/checkers/checkers.def"
#undef NPUSAN_CHECKER
}

absl::Status CheckerList::Add(CheckerInfo checker) {
  if (Find(checker.name) != nullptr) {
    return absl::InvalidArgumentError(Cat("there is a checker named ", checker.name, " already"));
  }
  if (checker.make == nullptr) {
    return absl::InvalidArgumentError(Cat(checker.name, " has no function to make it"));
  }
  checkers_.push_back(std::move(checker));
  return absl::OkStatus();
}

absl::Status CheckerList::Load(const std::filesystem::path& library) {
  const auto refuse = [&](const std::string& cause) {
    return absl::InvalidArgumentError(
        Cat("cannot use the plug-in ", library.string(), ": ", cause));
  };
  // It stays loaded, because findings point to its constants. Lazy binding lets the version be
  // compared before anything else can go wrong.
  void* handle = dlopen(std::filesystem::absolute(library).c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return refuse(dlerror());
  const auto version = reinterpret_cast<const char* (*)()>(dlsym(handle, "npusan_plugin_version"));
  if (version != nullptr && std::string_view(version()) != NPUSAN_PLUGIN_VERSION) {
    return refuse(Cat("it was built for interface ", version(),
                      ", and this npusan has " NPUSAN_PLUGIN_VERSION
                      "; build it again against this installation"));
  }
  const auto list = reinterpret_cast<void (*)(std::vector<CheckerInfo>*)>(
      dlsym(handle, "npusan_plugin_checkers"));
  if (version == nullptr || list == nullptr) return refuse("it has no NPUSAN_PLUGIN(...)");
  PrepareUnwinder();
  std::vector<CheckerInfo> added;
  list(&added);
  if (added.empty()) return refuse("it has no checker");
  for (CheckerInfo& checker : added) {
    const absl::Status status = Add(std::move(checker));
    if (!status.ok()) return refuse(std::string(status.message()));
  }
  return absl::OkStatus();
}

absl::Status CheckerList::Set(const std::string& assignment) {
  const std::vector<std::string> sides = absl::StrSplit(assignment, absl::MaxSplits('=', 1));
  for (CheckerInfo& checker : checkers_) {
    for (CheckerInfo::Option& option : checker.options) {
      if (sides.size() != 2 || sides[0] != Cat(checker.name, ".", option.name)) continue;
      option.value = sides[1];
      return absl::OkStatus();
    }
  }
  return absl::InvalidArgumentError(
      Cat("'", assignment, "' is not CHECKER.OPTION=VALUE for any option in --list-checkers"));
}

absl::Status CheckerList::Validate() const {
  for (const CheckerInfo& checker : checkers_) {
    try {
      FindingSet unused;
      Make(checker, unused);
    } catch (const std::exception& error) {
      return absl::InvalidArgumentError(Cat(checker.name, " refuses its options: ", error.what()));
    }
  }
  return absl::OkStatus();
}

const CheckerInfo* CheckerList::Find(const std::string& name) const {
  const auto found = std::ranges::find(checkers_, name, &CheckerInfo::name);
  return found == checkers_.end() ? nullptr : &*found;
}

std::vector<std::string> CheckerList::Names() const {
  std::vector<std::string> names;
  for (const CheckerInfo& checker : checkers_) {
    if (Find(checker.name) == &checker) names.push_back(checker.name);
  }
  return names;
}

std::unique_ptr<Checker> CheckerList::Make(const CheckerInfo& checker, Findings& findings) const {
  Settings settings;
  for (const auto& option : Find(checker.name)->options) settings[option.name] = option.value;
  std::unique_ptr<Checker> made = checker.make(findings, settings);
  if (made == nullptr) throw std::invalid_argument("it made no checker");
  return made;
}

std::string CheckerList::Describe() const {
  std::string text;
  for (const std::string& name : Names()) {
    const CheckerInfo& checker = *Find(name);
    text += absl::StrFormat("%-11s %s\n", Printable(checker.name), Printable(checker.help));
    for (const CheckerInfo::Option& option : checker.options) {
      text += absl::StrFormat("%11s --option %-27s %s\n", "",
                              Printable(Cat(checker.name, ".", option.name, "=", option.value)),
                              Printable(option.help));
    }
  }
  return text;
}

}  // namespace npusan
