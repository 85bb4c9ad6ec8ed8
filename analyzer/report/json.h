// What the formats that are JSON share.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace npusan {

using Json = nlohmann::ordered_json;

// In ASCII, so that no byte of it is a control code.
inline std::string Dumped(const Json& json, bool is_compact = false) {
  return json.dump(is_compact ? -1 : 1, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace npusan
