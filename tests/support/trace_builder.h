// Builds traces from events, for tests and benchmarks that need no compiler.
//
//   TraceBuilder trace;
//   const uint64_t data = trace.Zeroed(256);
//   trace.Launch({.blocks = 1, .vectors_per_block = 1}, [&](CoreBuilder& core) {
//     core.At(1).Load(0, data, 256).Sync(Pipe::kMte2, Pipe::kVector).At(2).Double(256, 0);
//   });
//   EXPECT_THAT(Found(trace.Check()), IsEmpty());
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

#include "analyzer/driver/analyze.h"
#include "common/host/launch_facts.h"
#include "common/trace/core_writer.h"

namespace npusan::testing {

class TraceBuilder;

// The device's number for a pipe.
constexpr uint64_t Number(Pipe pipe) {
  return pipe == Pipe::kFix ? 10 : pipe == Pipe::kAll ? 6 : Index(pipe);
}

class CoreBuilder {
 public:
  CoreBuilder(TraceBuilder& trace, uint64_t launch, LaunchShape shape, uint32_t number);

  // The line of the instructions that follow. `through` is a library file that they pass through.
  CoreBuilder& At(uint32_t line, const std::string& through = "");
  // Operands that are left out are zero.
  CoreBuilder& Issue(Op op, std::span<const uint64_t> operands, Types types,
                     std::span<const uint64_t> list = {});
  CoreBuilder& Issue(Op op, std::initializer_list<uint64_t> operands = {},
                     Types types = {Type::kF32, Type::kF32, Type::kF32}) {
    return Issue(op, std::span(operands.begin(), operands.size()), types);
  }

  CoreBuilder& Set(Pipe from, Pipe to, uint64_t id = 0) {
    return Issue(Op::set_flag, {Number(from), Number(to), id});
  }
  CoreBuilder& Wait(Pipe from, Pipe to, uint64_t id = 0) {
    return Issue(Op::wait_flag, {Number(from), Number(to), id});
  }
  CoreBuilder& Sync(Pipe from, Pipe to) { return Set(from, to).Wait(from, to); }
  CoreBuilder& Barrier(Pipe pipe) { return Issue(Op::pipe_barrier, {Number(pipe)}); }
  CoreBuilder& Signal(Pipe pipe, uint64_t mode, uint64_t flag) {
    return Issue(Op::ffts_cross_core_sync, {Number(pipe), 1 | mode << 4 | flag << 8});
  }
  CoreBuilder& WaitForCores(uint64_t flag) { return Issue(Op::wait_flag_dev, {flag}); }
  CoreBuilder& Load(uint64_t ub, uint64_t gm, uint64_t bytes) {
    return Issue(Op::copy_gm_to_ubuf, {ub, gm, 0, 1, bytes / 32});
  }
  CoreBuilder& Store(uint64_t gm, uint64_t ub, uint64_t bytes) {
    return Issue(Op::copy_ubuf_to_gm, {gm, ub, 0, 1, bytes / 32});
  }
  // These two cover 64 floats.
  CoreBuilder& Fill(uint64_t ub) { return Issue(Op::vector_dup, {ub, 0, 1, 1, 1, 8, 0}); }
  CoreBuilder& Double(uint64_t to, uint64_t from) {
    return Issue(Op::vmuls, {to, from, 0, 1, 1, 1, 8, 8});
  }
  // These two cover 4 bytes.
  CoreBuilder& ScalarLoad(Space space, uint64_t address) {
    return Issue(Op::npusan_load, {address, Index(space), 4, 4});
  }
  CoreBuilder& ScalarStore(Space space, uint64_t address) {
    return Issue(Op::npusan_store, {address, Index(space), 4, 4});
  }

  // Writes the instructions so far. With `returns`, the core has reached the end of its kernel.
  void Finish(bool returns);

  uint64_t launch() const { return launch_; }
  uint64_t records() const { return records_; }
  TraceWriter& writer() const;

  const LaunchShape shape;
  const uint32_t number;  // Vector cores come first.
  bool is_cut = false;    // Set this for records that stop before the kernel's end.

 private:
  TraceBuilder& trace_;
  uint64_t launch_;
  uint32_t stack_ = 0;
  uint64_t records_ = 0;
  CoreWriter events_;
};

class TraceBuilder {
 public:
  explicit TraceBuilder(const std::string& chip = "Ascend910B1");
  TraceBuilder(const TraceBuilder&) = delete;
  TraceBuilder& operator=(const TraceBuilder&) = delete;

  // Ends a frame, as the recorder does once a second.
  void Flush() { writer_.Flush(); }
  // The line of the host calls that follow.
  TraceBuilder& At(uint32_t line);
  // The process and thread of the host calls that follow. Both start as 1.
  TraceBuilder& In(uint32_t process, uint32_t thread = 1);
  uint64_t Text(std::string_view text) { return writer_.AddText(text); }
  // Returns the call's entry number.
  uint64_t Add(Call call, std::initializer_list<uint64_t> arguments, int32_t status = 0,
               std::span<const uint64_t> list = {});

  uint64_t Unwritten(uint64_t bytes);
  uint64_t Zeroed(uint64_t bytes);
  void Free(uint64_t block);
  void ReadBack(uint64_t address, uint64_t bytes);
  void Synchronize(uint64_t stream = 0) { Add(Call::aclrtSynchronizeStream, {stream}); }
  // Calls `body` for each core, and without one launches a kernel that has no probes. All live
  // blocks are its arguments.
  void Launch(LaunchShape shape, const std::function<void(CoreBuilder&)>& body,
              uint64_t stream = 0);
  // The same with its arguments and facts spelled out. A launch in a graph has records for each of
  // its `executions`.
  void Launch(LaunchShape shape, const std::function<void(CoreBuilder&)>& body, uint64_t stream,
              LaunchFacts facts, uint32_t executions = 1);

  // Waits for the device, frees what is still allocated, and returns the file.
  std::string Finish(uint32_t exit_status = 0);
  // Returns the file as it stands, as if the program had been stopped.
  std::string Abandon(uint32_t exit_status, uint32_t signal = 0);
  Report Check(const CheckOptions& options = {});

  KernelInfo::AutoSync auto_sync = KernelInfo::AutoSync::kOff;
  std::string kernel_name = "Kernel";

 private:
  friend class CoreBuilder;

  uint32_t StackAt(uint32_t line, const std::string& through);

  std::string file_;
  TraceWriter writer_;
  ColumnEncoder calls_;
  uint32_t process_ = 1;
  uint32_t thread_ = 1;
  uint64_t counter_ = 0;
  uint32_t stack_ = 0;
  uint64_t next_address_ = 0x124000000000;
  std::vector<uint64_t> live_;
  absl::flat_hash_map<std::pair<uint32_t, std::string>, uint32_t> stacks_;
  absl::flat_hash_map<std::tuple<Op, Types, uint32_t>, uint32_t> sites_;
  std::map<std::tuple<std::string, bool, uint32_t, uint32_t, KernelInfo::AutoSync>, uint32_t>
      kernels_;
};

// The verdict that `npusan check` would give.
Verdict VerdictOf(const Report& report);

// Each finding as its kind and the lines that it cites, sorted: "race 1 2". Line 0 is left out, and
// a warning ends in "(w)".
std::vector<std::string> Found(const Report& report);

}  // namespace npusan::testing
