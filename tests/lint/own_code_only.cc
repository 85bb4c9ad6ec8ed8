// A clang-tidy plugin that keeps the checks from walking system headers. That walk is most of
// clang-tidy's time, and what it finds there is thrown away.
#include <vector>

#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"
#include "clang-tidy/ClangTidyModuleRegistry.h"

namespace {

using clang::ast_matchers::MatchFinder;

class OwnCodeOnly : public clang::tidy::ClangTidyCheck {
 public:
  using ClangTidyCheck::ClangTidyCheck;

  // The unit is matched before its members are listed for the walk.
  void registerMatchers(MatchFinder* finder) override {
    finder->addMatcher(clang::ast_matchers::translationUnitDecl(), this);
  }

  void check(const MatchFinder::MatchResult& result) override {
    std::vector<clang::Decl*> own;
    // What a precompiled header holds is not loaded.
    for (clang::Decl* member : result.Context->getTranslationUnitDecl()->noload_decls()) {
      const clang::SourceLocation place = member->getLocation();
      if (place.isValid() && !result.SourceManager->isInSystemHeader(place)) own.push_back(member);
    }
    result.Context->setTraversalScope(own);
  }
};

class Module : public clang::tidy::ClangTidyModule {
 public:
  void addCheckFactories(clang::tidy::ClangTidyCheckFactories& factories) override {
    factories.registerCheck<OwnCodeOnly>("npusan-own-code-only");
  }
};

const clang::tidy::ClangTidyModuleRegistry::Add<Module> kModule("npusan", "Skips system headers.");

}  // namespace
