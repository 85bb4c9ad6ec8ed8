#include "analyzer/replay/kernel/scout_pool.h"

#include <algorithm>

#include "common/host/launch_facts.h"

namespace npusan {
namespace {

// Long enough that handing a part over costs nothing, and that starting a thread pays.
constexpr uint64_t kEventsPerPart = 1 << 14;
constexpr size_t kJobsPerThread = 4;

}  // namespace

ScoutPool::~ScoutPool() {
  {
    const Lock lock(mutex_);
    is_closing_ = true;
  }
  has_room_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ScoutPool::Expect(const HostCall& launch) {
  const KernelInfo& kernel = context_.trace.KernelOf(launch);
  expected_.push_back({launch.entry_number(), &kernel, ShapeOf(launch, kernel)});
}

ScoutPool::Way ScoutPool::WayOf(const KernelInfo& kernel) const {
  const auto found = ways_.find(&kernel);
  return found == ways_.end() ? Way::kInParts : found->second;
}

bool ScoutPool::Scout(const KernelInfo& kernel, std::span<const IndexEntry> index,
                      const std::function<bool(const LaunchPart&, ScoutReport&)>& take) {
  if (index.empty() || WayOf(kernel) == Way::kNone || !Seek(index.data())) return false;
  for (;;) {
    const LaunchPart part = *NextPart();
    ScoutReport& report = in_hand_->reports[taken_++];
    const bool is_last = part.blocks.end == part.shape.blocks;
    if (!report.is_usable || !take(part, report)) {
      const Lock lock(mutex_);
      ways_[&kernel] = is_last && part.blocks.first == 0 ? Way::kNone : Way::kWhole;
      Restart(index.data() + index.size());
      return false;
    }
    if (is_last) return true;
    if (NextPart() != nullptr) continue;
    if (Lock lock(mutex_); !TakeNextJob(lock)) return false;
  }
}

// Makes the first part of the launch that has this entry the next one.
bool ScoutPool::Seek(const IndexEntry* first) {
  for (bool has_restarted = false;;) {
    while (NextPart() != nullptr && NextPart()->index.data() < first) ++taken_;
    const LaunchPart* next = NextPart();
    if (next != nullptr && next->index.data() == first && next->blocks.first == 0) return true;
    Lock lock(mutex_);
    for (; !jobs_.empty() && jobs_.front()->parts.back().index.data() < first; jobs_.pop_front()) {
      most_parts_ = 1;
    }
    if (next != nullptr || jobs_.empty()) {
      if (std::exchange(has_restarted, true)) return false;
      Restart(first);
    }
    if (!TakeNextJob(lock)) return false;
  }
}

bool ScoutPool::TakeNextJob(Lock& lock) {
  if (in_hand_ != nullptr) spare_.push_back(std::move(in_hand_));
  while (planned_events_ >= 2 * kEventsPerPart && helpers_.size() + 1 < context_.jobs) {
    helpers_.emplace_back([this] { Help(); });
  }
  while (jobs_.empty() || !jobs_.front()->is_done) {
    if (Work(own_scout_, lock)) continue;
    if (jobs_.empty()) return false;
    has_report_.wait(lock);
  }
  in_hand_ = std::move(jobs_.front());
  jobs_.pop_front();
  taken_ = 0;
  most_parts_ = std::min<size_t>(2 * most_parts_, kEventsPerPart);
  has_room_.notify_one();
  return true;
}

void ScoutPool::Restart(const IndexEntry* first) {
  if (NextPart() != nullptr || !jobs_.empty()) most_parts_ = 1;
  taken_ = SIZE_MAX;
  jobs_.clear();
  planned_ = {};
  next_entry_ = first - context_.trace.index.data();
}

void ScoutPool::Help() {
  npusan::Scout scout(context_);
  for (Lock lock(mutex_); !is_closing_;) {
    if (!Work(scout, lock)) has_room_.wait(lock);
  }
}

bool ScoutPool::Work(npusan::Scout& scout, Lock& lock) {
  if (jobs_.size() >= kJobsPerThread * context_.jobs) return false;
  const auto has_more = [&] { return planned_.blocks.end < planned_.shape.blocks || PlanLaunch(); };
  if (!has_more()) return false;
  if (spare_.empty()) spare_.push_back(std::make_shared<Job>());
  const std::shared_ptr<Job> job = jobs_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();
  job->is_done = false;
  job->parts.clear();
  for (uint64_t events = 0;
       events < kEventsPerPart && job->parts.size() < most_parts_ && has_more();
       events += events_per_part_) {
    BlockRange& blocks = planned_.blocks;
    blocks = {blocks.end, std::min(blocks.end + blocks_per_part_, planned_.shape.blocks)};
    job->parts.push_back(planned_);
  }
  has_room_.notify_one();
  lock.unlock();
  job->reports.resize(std::max(job->reports.size(), job->parts.size()));
  for (size_t i = 0; i < job->parts.size(); ++i) scout.Run(job->parts[i], job->reports[i]);
  lock.lock();
  job->is_done = true;
  has_report_.notify_one();
  return true;
}

// Moves on to the next launch that is to be scouted.
bool ScoutPool::PlanLaunch() {
  const Trace& trace = context_.trace;
  while (next_entry_ < trace.index.size()) {
    const size_t first = next_entry_;
    const uint64_t records = trace.index[first].first.launch;
    uint64_t events = 0;
    for (; next_entry_ < trace.index.size() && trace.index[next_entry_].first.launch == records;) {
      events += trace.index[next_entry_++].events;
    }
    const uint64_t entry_number = records % ExecutionOf(0, 1);
    const auto call =
        std::ranges::lower_bound(expected_, entry_number, {}, &Expected::entry_number);
    if (call == expected_.end() || call->entry_number != entry_number) continue;
    const KernelInfo& kernel = *call->kernel;
    const LaunchShape shape = call->shape;
    const Way way = WayOf(kernel);
    if (way == Way::kNone || shape.cores() == 0) continue;
    const uint64_t parts = way == Way::kWhole ? 1 : std::max<uint64_t>(events / kEventsPerPart, 1);
    blocks_per_part_ = (shape.blocks + parts - 1) / parts;
    planned_ = {&kernel, shape, {}, std::span(trace.index).subspan(first, next_entry_ - first)};
    events_per_part_ = events / parts;
    planned_events_ += events;
    return true;
  }
  return false;
}

}  // namespace npusan
