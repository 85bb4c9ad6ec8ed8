// What the formats that are XML or HTML share.
#pragma once

#include <string>

#include "absl/strings/str_replace.h"
#include "analyzer/text.h"

namespace npusan {

// For an element's text or an attribute's value.
inline std::string Escaped(const std::string& text) {
  return absl::StrReplaceAll(Printable(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

}  // namespace npusan
