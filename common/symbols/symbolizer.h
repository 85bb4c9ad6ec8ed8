// Turns code addresses of one ELF file into source frames, inlined calls included.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/symbols/demangle.h"

namespace npusan {

struct SourceFrame {
  std::string function;
  std::string file;  // Empty without debug information.
  uint32_t line = 0;
  uint32_t column = 0;
};

class Symbolizer {
 public:
  // A file or image that cannot be read gives a symbolizer that knows nothing.
  static Symbolizer ForFile(const std::string& path);
  static Symbolizer ForImage(std::string image);

  Symbolizer(Symbolizer&&) noexcept;
  ~Symbolizer();

  // The frames of the call that returns to `return_address`, innermost first. Never empty.
  std::vector<SourceFrame> Resolve(uint64_t return_address);
  // One address in the code of each function whose name holds `text`, wherever it was inlined. They
  // are listed by the symbol that they lie in.
  std::map<std::string, uint64_t, std::less<>> FindCodeOf(std::string_view text);
  // The files that the debug information names.
  std::set<std::string> SourceFiles();
  // As FindCodeOf, for the code that some lines of some files made or called inline.
  std::map<std::string, uint64_t, std::less<>> FindCodeAt(
      const std::set<std::pair<std::string, uint32_t>>& lines);
  // The name of the section that holds an address. Empty if there is none.
  std::string_view SectionOf(uint64_t address) const;
  std::string BuildId() const;

 private:
  struct State;
  explicit Symbolizer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace npusan
