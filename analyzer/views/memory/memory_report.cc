#include "analyzer/views/memory/memory_report.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "analyzer/replay/host/host_events.h"
#include "analyzer/text.h"
#include "analyzer/wording.h"

namespace npusan {
namespace {

using HeapBlock = MemoryHistory::Block;
using Times = std::deque<uint64_t>;  // Of each call.
using Change = MemoryHistory::Change;

constexpr size_t kOthers = HeapReport::Sample::kSeries - 1;

// Groups in the order of first sight, so that equal ones sort alike in every run.
template <typename Key, typename Group = BlockGroup>
class Groups {
 public:
  // `describe` fills in a new group.
  Group& Add(const Key& key, uint64_t bytes, auto describe) {
    const auto [position, is_new] = positions_.try_emplace(key, groups_.size());
    if (is_new) describe(groups_.emplace_back());
    Group& group = groups_[position->second];
    group.bytes += bytes;
    ++group.blocks;
    return group;
  }

  std::vector<Group> Take() {
    std::ranges::stable_sort(groups_, std::greater(), &Group::bytes);
    return std::move(groups_);
  }

 private:
  absl::flat_hash_map<Key, size_t> positions_;
  std::vector<Group> groups_;
};

Moment MomentOf(const Times& times, size_t call) {
  call = std::min(call, times.size() - 1);
  return {times[call] - std::min(times[call], times[0]), call};
}

class HeapReporter {
 public:
  HeapReporter(const Operators& operators, const MemoryHistory& history,
               const MemoryHistory::Heap& heap, const Times& times)
      : operators_(operators), history_(history), heap_(heap), times_(times) {}

  HeapReport Run() {
    report_.process = operators_.ProcessName(heap_.process);
    report_.device = heap_.device;
    FindPeak();
    GroupAtPeak();
    FollowSteps();
    FindGrowth();
    FindWaste();
    const std::vector<uint32_t> places = ChooseSeries();
    for (const Axis axis : {kByTime, kByCall}) TakeSamples(axis, places);
    return std::move(report_);
  }

 private:
  // The operator that allocated it, or else the first that used it.
  std::string_view OperatorOf(const HeapBlock& block) const {
    uint32_t op = operators_.PlaceOf(block.born).op;
    if (op == kNowhere && block.first_launch != kNowhere) {
      op = operators_.PlaceOf(block.first_launch).op;
      if (op == kNowhere) op = operators_.OwnOf(block.first_launch);
    }
    return op == kNowhere ? "no operator" : operators_.all[op].name();
  }

  template <typename Group>
  Group& AddBySite(Groups<uint32_t, Group>& groups, const HeapBlock& block) const {
    const Site& site = *block.site;
    return groups.Add(site.place, block.bytes, [&](Group& group) {
      group.name = CallSite(site);
      group.site = &site;
    });
  }

  void FindPeak() {
    history_.ForEachTotal(heap_, [&](const Change& change, uint64_t in_use, uint64_t reserved) {
      report_.peak_reserved = std::max(report_.peak_reserved, reserved);
      if (in_use <= report_.peak) return;
      report_.peak = in_use;
      report_.reserved_at_peak = reserved;
      peak_ = &change;
    });
    if (peak_ == nullptr) return;
    const uint32_t call = history_.blocks[peak_->block].born;
    report_.peak_moment = MomentOf(times_, peak_->call);
    report_.peak_surroundings = operators_.Surroundings(call);
    report_.peak_step = operators_.StepNumber(call);
    report_.peak_site = history_.blocks[peak_->block].site;
  }

  void GroupAtPeak() {
    if (peak_ == nullptr) return;
    std::vector<bool> is_live(history_.blocks.size());
    for (const Change& change : heap_.changes) {
      is_live[change.block] = change.is_birth;
      if (&change == peak_) break;
    }
    Groups<uint32_t> sites;
    Groups<std::string_view> pools, operators;
    for (const Change& change : heap_.changes) {
      const HeapBlock& block = history_.blocks[change.block];
      if (!change.is_birth || !is_live[change.block] || !block.is_in_use()) continue;
      const auto add = [&](Groups<std::string_view>& groups, std::string_view name) {
        groups.Add(name, block.bytes, [&](BlockGroup& group) { group.name = name; });
      };
      AddBySite(sites, block);
      add(pools, history_.pools[block.pool]);
      add(operators, OperatorOf(block));
    }
    report_.by_site = sites.Take();
    report_.by_pool = pools.Take();
    report_.by_operator = operators.Take();
  }

  void FollowSteps() {
    for (const Operators::TrainingStep& step : operators_.steps) {
      if (step.process != heap_.process) continue;
      // The last of the steps that marks begin has no end, so it would hold the program's clean-up.
      if (step.last == kNowhere && !steps_.empty()) continue;
      steps_.push_back(&step);
      report_.steps.push_back(
          {step.number, MomentOf(times_, step.first), MomentOf(times_, step.last)});
    }
    size_t next = 0;
    uint64_t current = 0, base = 0;
    bool has_begun = false;
    const auto pass = [&](uint32_t call) {
      for (; next < steps_.size() && steps_[next]->first <= call; ++next) {
        HeapReport::StepUse& step = report_.steps[next];
        if (!std::exchange(has_begun, true)) base = current;
        step.peak = std::max(step.peak, current);
        if (call < steps_[next]->last) return;
        step.bytes_at_end = current;
        step.growth = static_cast<int64_t>(current - std::exchange(base, current));
      }
    };
    history_.ForEachTotal(heap_, [&](const Change& change, uint64_t in_use, uint64_t) {
      pass(change.call);
      current = in_use;
    });
    pass(kNowhere);
  }

  // A site grows if it holds more at the end of most steps than at the end of the one before.
  void FindGrowth() {
    struct Tally {
      const HeapBlock* first = nullptr;
      size_t step = 0;
      uint64_t in_step = 0, bytes = 0;  // Differences, which wrap below zero.
      int64_t blocks = 0;
      uint64_t steps = 0;

      static bool IsGain(uint64_t difference) { return static_cast<int64_t>(difference) > 0; }
      void EndStep() { steps += IsGain(std::exchange(in_step, 0)) ? 1 : 0; }
    };
    std::vector<Tally> tallies;
    absl::flat_hash_map<std::pair<uint32_t, std::string_view>, size_t> positions;
    size_t step = 0;
    for (const Change& change : heap_.changes) {
      while (step < steps_.size() && steps_[step]->last <= change.call) ++step;
      if (step == steps_.size()) break;
      const HeapBlock& block = history_.blocks[change.block];
      if (!block.is_in_use() || change.call < steps_[0]->first) continue;
      const auto [position, is_new] =
          positions.try_emplace({block.site->place, OperatorOf(block)}, tallies.size());
      Tally& tally = is_new ? tallies.emplace_back(Tally{&block}) : tallies[position->second];
      if (std::exchange(tally.step, step) != step) tally.EndStep();
      tally.in_step += history_.BytesOf(change);
      tally.bytes += history_.BytesOf(change);
      tally.blocks += change.is_birth ? 1 : -1;
    }
    for (Tally& tally : tallies) {
      tally.EndStep();
      if (tally.steps < 2 || 2 * tally.steps <= steps_.size() || !Tally::IsGain(tally.bytes))
        continue;
      const Site& site = *tally.first->site;
      report_.growing.push_back({{CallSite(site), &site, tally.bytes,
                                  static_cast<uint64_t>(std::max<int64_t>(tally.blocks, 0))},
                                 std::string(OperatorOf(*tally.first)),
                                 tally.steps});
    }
    std::ranges::stable_sort(report_.growing, std::greater(), &BlockGroup::bytes);
  }

  void FindWaste() {
    Groups<uint32_t> never_freed;
    for (const Change& change : heap_.changes) {
      const HeapBlock& block = history_.blocks[change.block];
      if (change.is_birth && block.is_in_use() && !block.was_freed) AddBySite(never_freed, block);
    }
    report_.never_freed = never_freed.Take();
    for (size_t kind = 0; kind < heap_.waits.size(); ++kind) {
      Groups<uint32_t, HeapReport::Waste> waste;
      for (const MemoryHistory::Wait& wait : heap_.waits[kind]) {
        const HeapBlock& block = history_.blocks[wait.block];
        HeapReport::Waste& group = AddBySite(waste, block);
        group.most_launches = std::max<uint64_t>(group.most_launches, wait.launches);
        if (peak_ != nullptr && wait.from < peak_->call && peak_->call < wait.to) {
          group.bytes_at_peak += block.bytes;
        }
      }
      report_.waste[kind] = waste.Take();
      std::ranges::stable_sort(report_.waste[kind], std::greater(),
                               &HeapReport::Waste::bytes_at_peak);
    }
  }

  // The places of the sites that have a series of their own.
  std::vector<uint32_t> ChooseSeries() {
    std::vector<uint32_t> places;
    const auto chart = [&](const auto& groups) {
      for (const BlockGroup& group : groups) {
        if (places.size() == kOthers || std::ranges::count(places, group.site->place) != 0)
          continue;
        places.push_back(group.site->place);
        report_.charted.push_back(group.name);
      }
    };
    chart(report_.growing);
    chart(report_.by_site);
    return places;
  }

  void TakeSamples(Axis axis, const std::vector<uint32_t>& places) {
    constexpr uint64_t kSpans = 1000;
    const uint64_t end = MomentOf(times_, kNowhere)[axis];
    HeapReport::Sample now{}, highest{};
    uint64_t highest_bytes = 0;
    bool has_samples = false;
    const auto flush = [&] {
      report_.samples[axis].push_back(highest);
      if (now.bytes != highest.bytes || now.reserved != highest.reserved)
        report_.samples[axis].push_back(now);
    };
    const uint64_t span = end / kSpans + 1;
    history_.ForEachTotal(heap_, [&](const Change& change, uint64_t in_use, uint64_t reserved) {
      const uint64_t position = std::clamp(MomentOf(times_, change.call)[axis], now.position, end);
      const bool is_new_span = !has_samples || position / span != now.position / span;
      if (is_new_span && std::exchange(has_samples, true)) flush();
      const HeapBlock& block = history_.blocks[change.block];
      const auto place = std::ranges::find(places, block.site->place);
      if (block.is_in_use()) {
        now.bytes[place == places.end() ? kOthers : place - places.begin()] +=
            history_.BytesOf(change);
      }
      now.position = position;
      now.reserved = reserved;
      if (!is_new_span && in_use <= highest_bytes) return;
      highest = now;
      highest_bytes = in_use;
    });
    if (has_samples) flush();
  }

  const Operators& operators_;
  const MemoryHistory& history_;
  const MemoryHistory::Heap& heap_;
  const Times& times_;
  const Change* peak_ = nullptr;
  std::vector<const Operators::TrainingStep*> steps_;
  HeapReport report_;
};

}  // namespace

MemoryReport ReportMemory(const Trace& trace, std::string trace_name,
                          const MemoryOptions& options) {
  Operators operators;
  MemoryHistory history(options.idle_launches);
  Times times;
  ForEachHostEvent(trace, [&](const HostEvent& event) {
    if (event.As<HostEvent::Called>()) times.push_back(event.call.microseconds());
    operators.Follow(event);
    history.Follow(event);
  });
  operators.Finish();
  history.Finish();
  MemoryReport report{std::move(trace_name), {trace.gaps.begin(), trace.gaps.end()}};
  if (!times.empty()) report.end = MomentOf(times, kNowhere);
  for (const MemoryHistory::Heap& heap : history.heaps) {
    if (heap.changes.empty()) continue;
    report.heaps.push_back(HeapReporter(operators, history, heap, times).Run());
  }
  std::ranges::stable_sort(report.heaps, {}, &HeapReport::device);
  return report;
}

std::string CallSite(const Site& site) {
  constexpr size_t kMostFrames = 3;
  std::string text;
  size_t frames = 0;
  for (const Frame& frame : site.frames) {
    if (frame.library && &frame != UserFrame(site)) continue;
    if (++frames > kMostFrames) break;
    text += Cat(text.empty() ? "" : ", from ", frame.file.substr(frame.file.rfind('/') + 1),
                frame.line == 0 ? "" : Cat(":", frame.line), frame.function.empty() ? "" : " in ",
                frame.function);
  }
  return text.empty() ? "an unknown place" : text;
}

std::string Bytes(uint64_t bytes) {
  if (bytes < 1024) return Cat(bytes, " B");
  constexpr std::array kUnits{"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return absl::StrFormat("%.2f %s", amount, kUnits[unit]);
}

std::string SignedBytes(int64_t bytes) {
  const auto size = static_cast<uint64_t>(bytes);
  return bytes == 0 ? "0" : bytes > 0 ? "+" + Bytes(size) : "-" + Bytes(-size);
}

}  // namespace npusan
