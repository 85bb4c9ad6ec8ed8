// Compares the analyzer with the naive model on mutants of clean traces.
#include <iostream>

#include "absl/strings/numbers.h"
#include "tests/model/mutants.h"

int main(int argc, char** argv) {
  size_t most = 0;
  if (argc < 3 || !absl::SimpleAtoi(argv[1], &most)) {
    std::cerr << "usage: npusan_mutate MUTANTS_OF_EACH_KIND TRACE...\n";
    return 2;
  }
  npusan::testing::MutationResult result;
  int used = 0;
  bool all_agree = true;
  for (const char* path : std::span(argv + 2, argv + argc)) {
    const auto trace = npusan::Trace::Open(path);
    if (!trace.ok()) {
      std::cerr << trace.status().message() << '\n';
      return 2;
    }
    used += npusan::testing::Mutate(**trace, most, result) ? 1 : 0;
    for (const std::string& line : result.disagreements) std::cout << path << ": " << line << '\n';
    all_agree &= result.disagreements.empty();
    result.disagreements.clear();
  }
  std::cout << used << " of " << argc - 2 << " traces are clean and within the naive model\n";
  for (const auto& [name, counts] : result.by_mutation) {
    std::cout << name << ": " << counts.mutants << " mutants, " << counts.faulty << " faulty, "
              << counts.missed << " missed, " << counts.false_alarms << " false alarms, "
              << counts.differing << " with other findings\n";
  }
  return all_agree ? 0 : 1;
}
