#include "analyzer/replay/kernel/slice_pool.h"

#include <algorithm>

#include "analyzer/replay/launch/fallback.h"
#include "common/host/launch_facts.h"

namespace npusan {
namespace {

// Long enough that handing a slice over costs nothing, and that starting a thread pays.
constexpr uint64_t kEventsPerSlice = 1 << 14;
constexpr size_t kJobsPerThread = 4;

}  // namespace

SlicePool::~SlicePool() {
  {
    const Lock lock(mutex_);
    is_closing_ = true;
  }
  has_room_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void SlicePool::Expect(const HostCall& launch) {
  const KernelInfo& kernel = context_.trace.KernelOf(launch);
  expected_.push_back({launch.entry_number(), &kernel, ShapeOf(launch, kernel)});
}

SlicePool::Slicing SlicePool::SlicingOf(const KernelInfo& kernel) const {
  const auto found = slicings_.find(&kernel);
  return found == slicings_.end() ? Slicing::kByBlocks : found->second;
}

const char* SlicePool::ForEachSlice(
    const KernelInfo& kernel, std::span<const IndexEntry> index,
    const std::function<const char*(const Slice&, SliceResult&)>& take) {
  if (SlicingOf(kernel) == Slicing::kNone) return fallback::kGivenUp;
  if (index.empty() || !Seek(index.data())) return fallback::kNoSlices;
  for (;;) {
    const Slice slice = *NextSlice();
    SliceResult& result = in_hand_->results[taken_++];
    const bool is_last = slice.blocks.end == slice.shape.blocks;
    if (result.error) std::rethrow_exception(result.error);
    if (const char* cause = result.fallback != nullptr ? result.fallback : take(slice, result)) {
      const Lock lock(mutex_);
      slicings_[&kernel] = is_last && slice.blocks.first == 0 ? Slicing::kNone : Slicing::kWhole;
      Restart(index.data() + index.size());
      return cause;
    }
    if (is_last) return nullptr;
    if (NextSlice() != nullptr) continue;
    if (Lock lock(mutex_); !TakeNextJob(lock)) return fallback::kNoSlices;
  }
}

// Makes the first slice of the launch that has this entry the next one.
bool SlicePool::Seek(const IndexEntry* first) {
  for (bool has_restarted = false;;) {
    while (NextSlice() != nullptr && NextSlice()->index.data() < first) ++taken_;
    const Slice* next = NextSlice();
    if (next != nullptr && next->index.data() == first && next->blocks.first == 0) return true;
    Lock lock(mutex_);
    for (; !jobs_.empty() && jobs_.front()->slices.back().index.data() < first; jobs_.pop_front()) {
      most_slices_ = 1;
    }
    if (next != nullptr || jobs_.empty()) {
      if (std::exchange(has_restarted, true)) return false;
      Restart(first);
    }
    if (!TakeNextJob(lock)) return false;
  }
}

bool SlicePool::TakeNextJob(Lock& lock) {
  if (in_hand_ != nullptr) spare_.push_back(std::move(in_hand_));
  while (planned_events_ >= 2 * kEventsPerSlice && helpers_.size() + 1 < context_.jobs) {
    helpers_.emplace_back([this] { Help(); });
  }
  while (jobs_.empty() || !jobs_.front()->is_done) {
    if (Work(own_replay_, lock)) continue;
    if (jobs_.empty()) return false;
    has_result_.wait(lock);
  }
  in_hand_ = std::move(jobs_.front());
  jobs_.pop_front();
  taken_ = 0;
  most_slices_ = std::min<size_t>(2 * most_slices_, kEventsPerSlice);
  has_room_.notify_one();
  return true;
}

void SlicePool::Restart(const IndexEntry* first) {
  if (NextSlice() != nullptr || !jobs_.empty()) most_slices_ = 1;
  taken_ = SIZE_MAX;
  jobs_.clear();
  planned_ = {};
  next_entry_ = first - context_.trace.index.data();
}

void SlicePool::Help() {
  SliceReplay replay(context_);
  for (Lock lock(mutex_); !is_closing_;) {
    if (!Work(replay, lock)) has_room_.wait(lock);
  }
}

bool SlicePool::Work(SliceReplay& replay, Lock& lock) {
  if (jobs_.size() >= kJobsPerThread * context_.jobs) return false;
  const auto has_more = [&] { return planned_.blocks.end < planned_.shape.blocks || PlanLaunch(); };
  if (!has_more()) return false;
  if (spare_.empty()) spare_.push_back(std::make_shared<Job>());
  const std::shared_ptr<Job> job = jobs_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();
  job->is_done = false;
  job->slices.clear();
  for (uint64_t events = 0;
       events < kEventsPerSlice && job->slices.size() < most_slices_ && has_more();
       events += events_per_slice_) {
    BlockRange& blocks = planned_.blocks;
    blocks = {blocks.end, std::min(blocks.end + blocks_per_slice_, planned_.shape.blocks)};
    job->slices.push_back(planned_);
  }
  has_room_.notify_one();
  lock.unlock();
  job->results.resize(std::max(job->results.size(), job->slices.size()));
  for (size_t i = 0; i < job->slices.size(); ++i) replay.Run(job->slices[i], job->results[i]);
  lock.lock();
  job->is_done = true;
  has_result_.notify_one();
  return true;
}

// Moves on to the next launch that is to be sliced.
bool SlicePool::PlanLaunch() {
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
    const Slicing slicing = SlicingOf(kernel);
    if (slicing == Slicing::kNone || shape.cores() == 0) continue;
    const uint64_t slices =
        slicing == Slicing::kWhole ? 1 : std::max<uint64_t>(events / kEventsPerSlice, 1);
    blocks_per_slice_ = (shape.blocks + slices - 1) / slices;
    planned_ = {&kernel, shape, {}, std::span(trace.index).subspan(first, next_entry_ - first)};
    events_per_slice_ = events / slices;
    planned_events_ += events;
    return true;
  }
  return false;
}

}  // namespace npusan
