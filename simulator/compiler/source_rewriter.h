// Turns the syntax that only the vendor's compiler accepts into C++, keeping every line's number.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace npusan::compiler {

struct RewrittenSource {
  std::string text;
  bool has_kernels = false;  // It declares or launches one.
  bool has_device_functions = false;
  bool names_cube_kernels = false;
  bool names_vector_kernels = false;
  std::string simd_name;              // The first header or keyword that only SIMD code has.
  std::vector<std::string> includes;  // As written, without their quotes or brackets.
};

// - `Kernel<<<config>>>(arguments)` becomes `Kernel(arguments), __npusan_launch(config)`, and each
//   plain argument passes through __npusan_argument.
// - `[aicore]` and `[host, aicore]` go, and `[[block_local]]` becomes `thread_local`.
// - A local array in an on-chip buffer becomes static, since clang allows no other.
// - A specialization for `__gm__ T`, which would repeat its primary template, matches nothing.
// - The device's register constraint "l" in assembly becomes "r".
// - A declaration of get_block_idx, which may differ in type from the builtin, is set aside.
// - KERNEL_TASK_TYPE and Ascend C's functions that print give way to those of the prelude.
RewrittenSource RewriteSource(std::string_view source);

// Where the word, number, comment, literal or single character at `at` ends.
size_t TokenEnd(std::string_view source, size_t at);

}  // namespace npusan::compiler
