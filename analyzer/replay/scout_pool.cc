#include "analyzer/replay/scout_pool.h"

#include <algorithm>

#include "common/host/launch_facts.h"

namespace npusan {
namespace {

// Long enough that handing a part over costs nothing, and that starting a thread pays.
constexpr uint64_t kEventsPerPart = 1 << 14;
constexpr size_t kJobsPerThread = 32;

}  // namespace

ScoutPool::~ScoutPool() {
  {
    const Lock lock(mutex_);
    is_closing_ = true;
  }
  has_room_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

bool ScoutPool::Scout(const KernelInfo& kernel, std::span<const InstructionChunk> chunks,
                      const std::function<bool(const LaunchPart&, ScoutReport&)>& take) {
  Lock lock(mutex_);
  if (chunks.empty() || ways_[&kernel] == Way::kNone) return false;
  while (!jobs_.empty() && jobs_.front()->part.chunks.data() < chunks.data()) jobs_.pop_front();
  if (jobs_.empty() || jobs_.front()->part.chunks.data() != chunks.data() ||
      jobs_.front()->part.blocks.first != 0) {
    Restart(chunks.data());
    if (!PlanLaunch() || planned_.chunks.data() != chunks.data()) return false;
  }
  for (;;) {
    while (planned_events_ >= 2 * kEventsPerPart && helpers_.size() + 1 < context_.jobs) {
      helpers_.emplace_back([this] { Help(); });
    }
    while (jobs_.empty() || !jobs_.front()->is_done) {
      if (!Work(own_scout_, lock)) has_report_.wait(lock);
    }
    std::shared_ptr<Job> job = std::move(jobs_.front());
    jobs_.pop_front();
    if (jobs_.size() <= kJobsPerThread * context_.jobs / 2) has_room_.notify_all();
    lock.unlock();
    const LaunchPart part = job->part;
    const bool is_taken = job->report.is_clean && take(part, job->report);
    job.reset();
    const bool is_last = part.blocks.end == part.shape.blocks;
    if (is_taken && is_last) return true;
    lock.lock();
    if (is_taken) continue;
    ways_[&kernel] = is_last && part.blocks.first == 0 ? Way::kNone : Way::kWhole;
    Restart(chunks.data() + chunks.size());
    return false;
  }
}

void ScoutPool::Restart(const InstructionChunk* first) {
  jobs_.clear();
  planned_ = {};
  next_chunk_ = first - context_.trace.chunks.data();
}

void ScoutPool::Help() {
  npusan::Scout scout(context_);
  for (Lock lock(mutex_); !is_closing_;) {
    if (!Work(scout, lock)) has_room_.wait(lock);
  }
}

bool ScoutPool::Work(npusan::Scout& scout, Lock& lock) {
  if (jobs_.size() >= kJobsPerThread * context_.jobs) return false;
  if (planned_.blocks.end == planned_.shape.blocks && !PlanLaunch()) return false;
  BlockRange& blocks = planned_.blocks;
  blocks = {blocks.end, std::min(blocks.end + blocks_per_part_, planned_.shape.blocks)};
  const std::shared_ptr<Job> job = jobs_.emplace_back(std::make_shared<Job>(planned_));
  lock.unlock();
  job->report = scout.Run(job->part);
  lock.lock();
  job->is_done = true;
  has_report_.notify_one();
  // What follows would be of no use.
  if (!job->report.is_clean && planned_.chunks.data() == job->part.chunks.data() &&
      std::ranges::count(jobs_, job) != 0) {
    planned_ = {};
  }
  return true;
}

const HostCall* ScoutPool::FindCall(uint64_t entry_number) {
  // It is mostly a few calls after the last one.
  constexpr size_t kNear = 64;
  std::span<const HostCall> calls = context_.trace.calls;
  if (last_call_ + kNear < calls.size() && calls[last_call_].entry_number() <= entry_number &&
      entry_number < calls[last_call_ + kNear].entry_number()) {
    calls = calls.subspan(last_call_, kNear);
  }
  const auto found = std::ranges::lower_bound(calls, entry_number, {}, &HostCall::entry_number);
  if (found == calls.end() || found->entry_number() != entry_number) return nullptr;
  last_call_ = &*found - context_.trace.calls.data();
  return &*found;
}

// Moves on to the next launch that is to be scouted.
bool ScoutPool::PlanLaunch() {
  const Trace& trace = context_.trace;
  while (next_chunk_ < trace.chunks.size()) {
    const size_t first = next_chunk_;
    const uint64_t records = trace.chunks[first].launch;
    uint64_t events = 0;
    for (; next_chunk_ < trace.chunks.size() && trace.chunks[next_chunk_].launch == records;) {
      events += trace.chunks[next_chunk_++].events;
    }
    const HostCall* call = FindCall(records % ExecutionOf(0, 1));
    if (call == nullptr || !call->is_launch()) continue;
    const KernelInfo& kernel = trace.KernelOf(*call);
    const LaunchShape shape = ShapeOf(*call, kernel);
    const Way way = ways_[&kernel];
    if (way == Way::kNone || shape.cores() == 0) continue;
    const uint64_t parts = way == Way::kWhole ? 1 : std::max<uint64_t>(events / kEventsPerPart, 1);
    blocks_per_part_ = (shape.blocks + parts - 1) / parts;
    planned_ = {&kernel, shape, {}, std::span(trace.chunks).subspan(first, next_chunk_ - first)};
    planned_events_ += events;
    return true;
  }
  return false;
}

}  // namespace npusan
