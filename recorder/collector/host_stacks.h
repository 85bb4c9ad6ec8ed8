// Turns the return addresses of host calls into the trace's stacks.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/symbols/symbolizer.h"
#include "common/trace/trace_writer.h"

namespace npusan::recorder {

class HostStacks {
 public:
  struct Module {
    uint64_t base;
    uint64_t first;  // Its lowest address.
    std::string path;
    std::string build_id;
  };
  // What addresses mean while a process loads and unloads nothing.
  struct AddressSpace {
    std::map<uint64_t, Module> modules;  // By last address.
    absl::flat_hash_map<std::vector<uint64_t>, uint32_t> stacks;
  };

  explicit HostStacks(TraceWriter& writer) : writer_(writer) {}

  // The id of the stack in the trace.
  uint32_t Add(std::span<const uint64_t> addresses, AddressSpace& space);

 private:
  std::vector<Frame> Resolve(std::span<const uint64_t> addresses, const AddressSpace& space);
  Symbolizer& SymbolizerOf(const Module& module);

  TraceWriter& writer_;
  std::map<std::string, std::unique_ptr<Symbolizer>> symbolizers_;  // By build id and path.
};

}  // namespace npusan::recorder
