// Compiles an operator's host sources against a CANN installation.
#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "simulator/compiler/words.h"

namespace npusan::operators {

// Objects are cached by their preprocessed text and the compiler, so no edit can make one stale.
class HostCompiler {
 public:
  struct Object {
    std::filesystem::path file;  // Empty if the source does not compile.
    std::string errors;
    std::set<std::filesystem::path> headers;  // Those that are not the system's.
  };

  HostCompiler(std::filesystem::path installation, compiler::Words flags,
               std::filesystem::path scratch);
  ~HostCompiler();

  // Thread-safe. `flags` come before the others.
  Object Compile(const std::filesystem::path& source, const compiler::Words& flags);
  // The symbols that nothing defines. There is a program only if there are none.
  std::set<std::string> Link(const compiler::Words& objects, const std::filesystem::path& program);
  // What a linker needs after the objects.
  compiler::Words Libraries() const;
  // An object in which each of `symbols` ends the program with its name.
  std::filesystem::path Stubs(const std::set<std::string>& symbols);

  const std::filesystem::path& installation() const { return installation_; }

 private:
  std::filesystem::path NewName();
  const compiler::Words& PrecompiledHeader();

  std::filesystem::path installation_;
  compiler::Words flags_;
  std::filesystem::path scratch_;
  std::optional<std::filesystem::path> cache_;
  std::atomic<size_t> count_ = 0;
  std::once_flag is_precompiled_;
  compiler::Words precompiled_;
};

// The folder of the headers that npusan adds to host code.
std::filesystem::path HostCodeFolder();

}  // namespace npusan::operators
