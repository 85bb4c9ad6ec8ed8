// A bundle holds the events of many short cores in one set of columns. Describing each site again
// for each of them would take more bytes and time than their operands do.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/trace/tape.h"

namespace npusan {

// The operands of a row of a bundle's index.
enum BundleOperand : uint8_t { kBundleLaunch, kBundleCore, kBundleEvents, kBundleOperands };

class Bundler {
 public:
  // `sink` gets the index and the columns of each bundle.
  explicit Bundler(std::function<void(std::string, std::string)> sink) : sink_(std::move(sink)) {}

  void Add(uint64_t launch, uint32_t core, uint32_t events, const Tape& tape);
  void Flush();

 private:
  struct Core {
    uint64_t launch;
    uint32_t core;
    uint32_t events;
    size_t first_word;
    size_t words;
  };

  void Close();

  std::function<void(std::string, std::string)> sink_;
  // Cores end in any order, so they wait here until they are sorted.
  std::vector<Core> waiting_;
  Tape tape_;
  ColumnEncoder index_;
  ColumnEncoder events_;
  size_t bundled_words_ = 0;
};

// The events of a bundle's cores as tapes. Empty if it is malformed.
std::string UnpackBundle(std::string_view index, std::string_view columns);
// The words of one of them.
std::string_view TapeInBundle(std::string_view unpacked, uint32_t row);

}  // namespace npusan
