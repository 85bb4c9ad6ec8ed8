// Something that a trace lacks or that a check left out. Standard types only, because plug-ins
// include this.
#pragma once

#include <string>
#include <utility>

namespace npusan {

// Any gap makes a check incomplete. npusan's own are made from the rows of reasons.def.
struct Gap {
  Gap() = default;
  Gap(std::string id, std::string text) : text(std::move(text)), id(std::move(id)) {}

  operator const std::string&() const { return text; }  // NOLINT(google-explicit-constructor)
  auto operator<=>(const Gap&) const = default;

  std::string text;  // A clause, for people.
  std::string id;    // The same in every release, for scripts.
};

}  // namespace npusan
