// The rewriter of launches and other device syntax.
#include <algorithm>

#include "simulator/compiler/source_rewriter.h"
#include "tests/fuzz/fuzzing.h"

NPUSAN_FUZZ_TARGET(source) {
  const std::string text = npusan::compiler::RewriteSource(source).text;
  npusan::fuzz::Require(std::ranges::count(text, '\n') == std::ranges::count(source, '\n'),
                        "the lines keep their numbers");
}
