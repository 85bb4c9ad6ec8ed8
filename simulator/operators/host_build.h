// Builds an operator's host sources into programs, with the settings of its own build files.
#pragma once

#include <map>

#include "simulator/cases/build_settings.h"
#include "simulator/operators/host_compiler.h"
#include "simulator/operators/host_sources.h"

namespace npusan::operators {

class HostBuild {
 public:
  // `flags` are those of `npusan cc`, of which host code gets the -I and -D.
  HostBuild(const std::filesystem::path& project, const compiler::Words& flags,
            const std::filesystem::path& scratch, size_t jobs);

  // The program of host_code/server.h.
  std::filesystem::path Server();
  // Adds the library's sources that register functions for `type`. Those for other chips are taken
  // only with `any_chip`. False if there are no more.
  bool AddRegistrations(const std::string& type, bool any_chip);
  // The program of host_code/tests.h, or an empty path if no tiling test compiles.
  std::filesystem::path Tests();
  // A shared object with the definitions alone, for the vendor's generator of aclnn pairs.
  std::filesystem::path Definitions();

  const std::filesystem::path& installation() const { return compiler_.installation(); }

 private:
  // Sources that could be added, each with its text.
  using Pool = std::map<std::filesystem::path, std::string>;

  // Compiles `sources`, and returns the errors of those that fail.
  std::map<std::filesystem::path, std::string> Add(const Paths& sources,
                                                   const compiler::Words& flags);
  void Offer(const std::filesystem::path& folder);
  std::filesystem::path Link(const std::string& main, const compiler::Words& flags);

  std::filesystem::path project_;
  std::filesystem::path root_;
  std::filesystem::path scratch_;
  size_t jobs_;
  BuildSettings settings_;
  HostCompiler compiler_;
  std::map<std::filesystem::path, std::filesystem::path> objects_;  // By source.
  Pool pool_;
  std::set<std::filesystem::path> seen_;  // Sources and folders.
};

}  // namespace npusan::operators
