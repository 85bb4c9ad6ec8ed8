#include "tests/support/trace_builder.h"

#include <algorithm>
#include <set>

#include "analyzer/report/detach.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan::testing {

CoreBuilder::CoreBuilder(TraceBuilder& trace, uint64_t launch, LaunchShape shape, uint32_t number)
    : shape(shape), number(number), trace_(trace), launch_(launch), events_(trace.writer_) {
  events_.Start(launch, number);
}

CoreBuilder& CoreBuilder::At(uint32_t line, const std::string& through) {
  stack_ = trace_.StackAt(line, through);
  return *this;
}

CoreBuilder& CoreBuilder::Issue(Op op, std::span<const uint64_t> operands, Types types,
                                std::span<const uint64_t> list) {
  const size_t count = FindInstruction(Index(op))->operands.size();
  std::array<uint64_t, kMaxOperands> all{};
  std::ranges::copy(operands, all.begin());
  const auto [site, is_new] = trace_.sites_.try_emplace({op, types, stack_});
  if (is_new) site->second = trace_.writer_.AddInstructionSite(Index(op), types, count, stack_);
  events_.Add(site->second, {all.data(), count}, list);
  ++records_;
  return *this;
}

TraceWriter& CoreBuilder::writer() const { return trace_.writer_; }

void CoreBuilder::Finish(bool returns) {
  if (returns) At(0).Issue(Op::npusan_end);
  events_.Finish();
}

TraceBuilder::TraceBuilder(const std::string& chip)
    : writer_([this](std::string_view bytes) { file_ += bytes; }) {
  writer_.AddChip(chip, *FindChip(chip));
  At(0).Add(Call::aclrtSetDevice, {0});
}

uint32_t TraceBuilder::StackAt(uint32_t line, const std::string& through) {
  const auto [stack, is_new] = stacks_.try_emplace({line, through});
  if (is_new) {
    std::vector<Frame> frames{{"Kernel", "test.asc", line}};
    if (!through.empty())
      frames.insert(frames.begin(),
                    {"Library", through, 1, 1, true, through.find("/basic_api/") != through.npos});
    stack->second = writer_.AddStack(frames);
  }
  return stack->second;
}

TraceBuilder& TraceBuilder::At(uint32_t line) {
  stack_ = StackAt(line, "");
  return *this;
}

TraceBuilder& TraceBuilder::In(uint32_t process, uint32_t thread) {
  writer_.AddCalls(process_, thread_, calls_);
  process_ = process;
  thread_ = thread;
  return *this;
}

uint64_t TraceBuilder::Add(Call call, std::initializer_list<uint64_t> arguments, int32_t status,
                           std::span<const uint64_t> list) {
  std::vector<uint64_t> operands{counter_ + 1, counter_ + 2, counter_,
                                 static_cast<uint32_t>(status)};
  operands.insert(operands.end(), arguments);
  operands.resize(kFirstArgument + FindCall(Index(call))->arguments.size());
  calls_.Add(writer_.AddCallSite(Index(call), operands.size(), stack_), operands, list);
  if (calls_.full()) writer_.AddCalls(process_, thread_, calls_);
  counter_ += 2;
  return operands[kEntryNumber];
}

uint64_t TraceBuilder::Unwritten(uint64_t bytes) {
  constexpr uint64_t kGap = 1 << 20;
  live_.push_back(next_address_);
  next_address_ += (bytes / kGap + 2) * kGap;
  Add(Call::aclrtMalloc, {live_.back(), bytes});
  return live_.back();
}

uint64_t TraceBuilder::Zeroed(uint64_t bytes) {
  const uint64_t block = Unwritten(bytes);
  Add(Call::aclrtMemset, {block, bytes, 0, bytes});
  return block;
}

void TraceBuilder::Free(uint64_t block) {
  std::erase(live_, block);
  Add(Call::aclrtFree, {block});
}

void TraceBuilder::ReadBack(uint64_t address, uint64_t bytes) {
  constexpr uint64_t kHostAddress = 0x550000000000;
  Add(Call::aclrtMemcpy, {kHostAddress, bytes, address, bytes, 2});
}

void TraceBuilder::Launch(LaunchShape shape, const std::function<void(CoreBuilder&)>& body,
                          uint64_t stream) {
  constexpr size_t kMostArguments = 16;
  LaunchFacts facts;
  for (uint32_t i = 0; i < std::min(live_.size(), kMostArguments); ++i) {
    facts.arguments.push_back({live_[i], i});
  }
  Launch(shape, body, stream, std::move(facts));
}

void TraceBuilder::Launch(LaunchShape shape, const std::function<void(CoreBuilder&)>& body,
                          uint64_t stream, LaunchFacts facts, uint32_t executions) {
  const bool probed = body != nullptr;
  const auto [kernel, is_new] = kernels_.try_emplace(
      {kernel_name, probed, shape.cubes_per_block, shape.vectors_per_block, auto_sync},
      kernels_.size() + 1);
  if (is_new) {
    writer_.AddKernel(kernel->second, {kernel_name, probed, shape.cubes_per_block,
                                       shape.vectors_per_block, auto_sync});
  }
  facts.kernel = kernel->second;
  std::vector<uint64_t> list;
  facts.Encode(list);
  const uint64_t launch =
      Add(Call::aclrtLaunchKernelWithHostArgs, {1, shape.blocks, stream}, 0, list);
  for (uint32_t i = 0; probed && i < executions * shape.cores(); ++i) {
    CoreBuilder core(*this, ExecutionOf(launch, i / shape.cores()), shape, i % shape.cores());
    body(core.At(0));
    core.Finish(!core.is_cut);
  }
}

std::string TraceBuilder::Finish(uint32_t exit_status) {
  In(1).At(0).Add(Call::aclrtSynchronizeDevice, {});
  for (const uint64_t block : std::exchange(live_, {})) Add(Call::aclrtFree, {block});
  return Abandon(exit_status);
}

std::string TraceBuilder::Abandon(uint32_t exit_status, uint32_t signal) {
  writer_.AddCalls(process_, thread_, calls_);
  writer_.Finish(exit_status, signal);
  return file_;
}

Report TraceBuilder::Check(const CheckOptions& options) {
  return Analyze(Trace::Parse(Finish()).value(), "test.npt", options);
}

Verdict VerdictOf(const Report& report) { return Detach(report, {}).verdict(); }

std::vector<std::string> Found(const Report& report) {
  std::vector<std::string> found;
  for (const Finding& finding : report.findings) {
    std::set<uint32_t> lines;
    for (const Location& location : finding.locations)
      lines.insert(UserFrame(*location.site)->line);
    lines.erase(0);
    std::string& text = found.emplace_back(finding.kind->name);
    for (const uint32_t line : lines) text += Cat(" ", line);
    if (finding.kind->severity == Severity::kWarning) text += " (w)";
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace npusan::testing
