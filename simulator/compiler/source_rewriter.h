// Turns the syntax that only the vendor's compiler accepts into C++, keeping every line's number.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace npusan::compiler {

struct RewrittenSource {
  std::string text;
  bool has_device_code = false;
  std::vector<std::string> includes;  // As written, without their quotes or brackets.
};

// `Kernel<<<config>>>(arguments)` becomes `Kernel(arguments), __npusan_launch(config)`.
RewrittenSource RewriteSource(std::string_view source);

}  // namespace npusan::compiler
