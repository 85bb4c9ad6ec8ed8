// How a core polls GM: which reads it examines, what it notes of them, and when it gives way.
#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

#include "npusan/device_abi.h"
#include "simulator/core/core.h"

namespace npusan::simulator {
namespace {

// Outside a loop, a longer read is not examined.
constexpr uint64_t kMostBytesAheadOfLoop = 512;
constexpr uint32_t kMostSearches = 256, kMostFinds = 8;
constexpr uint32_t kFewestTurns = 8, kMostTurns = 4096;
// Tests that repeat for fewer turns may yet hide a counter that they do not show.
constexpr uint32_t kTurnsOfProof = 1024;
// A site that is read so often is examined in full.
constexpr uint64_t kManyReads = 1024;
constexpr uint64_t kManyLoadsFromUb = 1 << 14;
// A longer write, or a site that writes more often, is taken to write data.
constexpr uint64_t kMostFlagBytes = 64;
constexpr uint32_t kMostNotedWrites = 1024;

}  // namespace

void Core::Nest(int32_t change) {
  polls_.depth += change;
  if (trial_ != nullptr) return Add({Step::Kind::kNest, 0, polls_.depth});
  if (polls_.depth != 0) return;
  polls_.Leave();
  polls_.loads_from_ub = 0;
}

Experiments::Reader Core::AsReader() {
  return {number_, polls_.lens, launch_->writes, polls_.followed, polls_.refused};
}

// A site is examined when its count doubles, and the first few times that it reads another's write.
ReadSite& Core::SiteOf(const Read& read) {
  PollState::RecentSite& recent = polls_.recent[read.site % polls_.recent.size()];
  if (recent.hash != read.site || recent.site == nullptr) {
    if (!launch_->sites.contains(read.site)) Rejoin();
    const auto known = launch_->sites.find(read.site);
    recent = {read.site,
              known != launch_->sites.end() ? &known->second : &launch_->sites[read.site]};
  }
  ReadSite& site = *recent.site;
  if (site.waits) return site;
  const uint64_t count = ++recent.reads;
  const auto is_due = [&] {
    return std::has_single_bit(count) && (site.examined_counts & count) == 0;
  };
  const bool searches = (count <= kMostFinds || std::has_single_bit(count)) && polls_.depth != 0 &&
                        site.searches < kMostSearches && site.finds < kMostFinds;
  if (!is_due() && !searches) return site;
  Rejoin();
  ++site.searches;
  const bool has_news = !read.extent.empty() && !Experiments::News(AsReader(), read.extent).empty();
  if (site.waits || (!is_due() && !has_news)) return site;
  site.finds += has_news ? 1 : 0;
  site.examined_counts |= std::has_single_bit(count) ? count : 0;
  if (!polls_.is_in_turn) polls_.lens.Clear();
  Experiment(read, [this, &site, count](const Experiments::Run& run) {
    Experiments(AsReader(), subject_, site, run).Classify(count >= kManyReads);
  });
  return site;
}

// Returns whether the read has to go through the lens.
bool Core::Watch(const Read& read) {
  if (read.extent.bytes() > (polls_.depth == 0 ? kMostBytesAheadOfLoop : kMostPolledBytes)) {
    return false;
  }
  if (!read.extent.empty()) polls_.loads_from_ub = 0;
  ReadSite& site = SiteOf(read);
  if (trial_ != nullptr || !site.spins) return false;
  Rejoin();
  if (polls_.circle && !polls_.circle->keys.contains(read.key)) polls_.Leave();
  const bool comes_round = polls_.is_in_turn && polls_.turn.contains(read.key);
  const bool repeats = (comes_round || !polls_.is_in_turn) && !StartTurn() && comes_round;
  if (polls_.turn.insert(read.key).second) polls_.watched.push_back(read.extent.base);
  if (site.waits || polls_.frames.empty()) polls_.frames.assign(frames_.begin(), frames_.end());
  if (repeats && !polls_.circle) FindCircle(read, site);
  Experiments::Outcome outcome;
  if (trial_ == nullptr && site.waits && !polls_.circle) FindNeeds(read, site, outcome);
  if (trial_ != nullptr) return false;
  if (polls_.is_in_vain()) {
    recorder_->HoldBack();
  } else {
    recorder_->Flush();
    // What it sees from here on must be no older than what it has waited for.
    if (!outcome.needs.empty()) polls_.Leave();
  }
  if (site.waits) NoteWait(read, site, outcome);
  return true;
}

void* Core::WatchScalar(Space space, Range range, uint32_t flags) {
  const bool stores = (flags & abi::kStore) != 0;
  if (!in_trial() && !polls_.decisions.empty()) NoteDecisions();
  // A loop that has long read nothing but UB may never end either.
  const bool may_spin =
      !in_trial() && !stores &&
      (space == Space::kGm || (polls_.depth != 0 && ++polls_.loads_from_ub > kManyLoadsFromUb));
  const bool polls = may_spin && Watch(ReadOf(space, range, (flags & abi::kUncached) == 0));
  if (in_trial()) return TryScalar(space, range, stores);
  if (!polls || space != Space::kGm || memory_.Find(space, range) == nullptr) return nullptr;
  scalar_bytes_[0].resize(range.size());
  polls_.lens.Read(range, scalar_bytes_[0].data());
  return scalar_bytes_[0].data();
}

// Even a wait that could pass lets the others run first, so that it has all their writes to choose
// from. Returns whether memory has changed.
bool Core::StartTurn() {
  SettleStore();
  recorder_->EndTurn(registers_, queues_.idle());
  const bool is_in_vain = polls_.is_in_vain();
  if (!is_in_vain) polls_.stirred_turns = 0;
  const uint64_t progress = polls_.is_restless() ? 0 : 1;
  // Only a core that has been shown to go round for ever lets its launch rest.
  if (!polls_.circle || !polls_.circle->is_endless) launch_->progress += progress;
  const bool goes_round = polls_.is_in_turn;
  GiveWay(is_in_vain ? State::kPolling : State::kRunnable);
  const bool has_changed = !goes_round || polls_.lens.HasChanged();
  if (has_changed) {
    polls_.lens.Clear();
    polls_.circle.reset();
    polls_.trial_turns = polls_.searches_skipped = 0;
    launch_->progress += progress;
  } else if (polls_.circle && !polls_.circle->is_endless && --polls_.circle->turns_left == 0) {
    polls_.circle.reset();
    polls_.searches_skipped = polls_.trial_turns;
  }
  polls_.stirred_turns = has_changed ? polls_.stirred_turns + 1 : 0;
  polls_.turn.clear();
  polls_.watched.clear();
  polls_.is_in_turn = true;
  polls_.is_stuck = false;
  return has_changed;
}

// Each search looks twice as far as the last, and so does each pause after one that failed.
void Core::FindCircle(const Read& read, ReadSite& site) {
  if (polls_.searches_skipped++ < polls_.trial_turns) return;
  polls_.searches_skipped = 0;
  const uint32_t turns = polls_.trial_turns =
      std::clamp(2 * polls_.trial_turns, kFewestTurns, kMostTurns);
  Experiment(read, [this, &site, turns](const Experiments::Run& run) {
    const Trial trial = run({.turns = turns, .steps_outside_loops = 0});
    const auto circle = trial.FindCircle();
    if (!circle || !(circle->is_endless || circle->is_idle)) return;
    // It may have something to do first, such as to serve another core.
    SiteSet sites = site.waiting;
    for (const Step& step : circle->steps) sites.insert(step.site);
    const bool has_deeds = std::ranges::any_of(trial.steps(), [&](const Step& step) {
      return step.kind >= Step::Kind::kOnChip && !sites.contains(step.site);
    });
    if (has_deeds) return;
    site.waiting = std::move(sites);
    polls_.circle = {circle->is_endless && turns >= kTurnsOfProof, turns - 1, {}};
    for (const Step& step : trial.steps()) polls_.circle->keys.insert(step.key);
  });
}

void Core::FindNeeds(const Read& read, ReadSite& site, Experiments::Outcome& outcome) {
  uint64_t contents = 0;
  const auto for_each_granule = [&](auto&& visit) {
    read.extent.ForEachRun([&](uint64_t address, uint64_t bytes) {
      ForEachGranule({address, address + bytes},
                     [&](uint64_t granule, Range) { visit(granule, polls_.lens.Seen(granule)); });
    });
  };
  for_each_granule([&](uint64_t, const Granule& bytes) {
    contents =
        Scramble(contents + std::hash<std::string_view>()(
                                {reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
  });
  const auto earlier = polls_.unused.find(read.key);
  const bool is_old = earlier != polls_.unused.end() && earlier->second.first == contents;
  if (polls_.is_stuck && is_old) return;
  Experiment(read, [this, &site](const Experiments::Run& run) {
    examined_ = Experiments(AsReader(), subject_, site, run).FindNeeds();
  });
  if (trial_ != nullptr) return;
  outcome = std::move(examined_);
  polls_.is_stuck = outcome.is_stuck;
  if (outcome.is_stuck) {
    if (is_old) outcome.needs.outside.clear();
    polls_.unused[read.key] = {contents, std::move(outcome.unused)};
    for_each_granule(
        [&](uint64_t granule, const Granule& bytes) { polls_.refused[granule] = bytes; });
    return;
  }
  // A flag that it read in vain, and will not read again, may be why it goes on now.
  polls_.unused.erase(read.key);
  std::erase_if(polls_.unused, [&](const auto& entry) {
    if (outcome.next_reads.contains(entry.first)) return false;
    outcome.needs.Add(entry.second.second);
    return true;
  });
}

void Core::NoteWait(const Read& read, const ReadSite& site, const Experiments::Outcome& outcome) {
  const WriteLog& log = launch_->writes;
  const bool is_deferred = !read.copied.empty() || outcome.reaches_gm_early;
  std::vector<uint64_t> at_once;
  PollState::Decision decision{is_deferred && !outcome.needs.empty() ? outcome.undecided : 0,
                               polls_.frames,
                               {},
                               outcome.needs.outside};
  for (const auto& [index, spoiler] : outcome.needs.writes) {
    if (!log.Holds(index) || !polls_.followed.insert(index).second) continue;
    polls_.horizon = std::max(polls_.horizon, index + 1);
    (is_deferred || spoiler ? decision.writes : at_once).push_back(log.LastOfLine(index).Packed());
    if (spoiler || is_deferred) {
      decision.writes.push_back(spoiler && log.Holds(*spoiler) ? log[*spoiler].id.Packed()
                                                               : forms::kNoWrite);
    }
  }
  const forms::Poll poll{read.cached && !site.refreshes_cache ? 1U : 0U};
  recorder_->Note(Op::npusan_poll, frames_, at_once, &poll.never_refreshed);
  if (!read.copied.empty() || !decision.writes.empty() || !decision.outside.empty()) {
    polls_.decisions.push_back(std::move(decision));
  }
}

void Core::NoteDecisions() {
  std::erase_if(polls_.decisions, [this](const PollState::Decision& decision) {
    if (decision.instructions_left != 0) return false;
    recorder_->Note(Op::npusan_poll_test, decision.frames, decision.writes);
    for (const auto& [bytes, least, most, small] : decision.outside) {
      const forms::OutsideWait wait{bytes.begin,
                                    bytes.size(),
                                    static_cast<uint32_t>(least),
                                    static_cast<uint32_t>(most),
                                    small ? 1U : 0U,
                                    small.value_or(0)};
      recorder_->Note(Op::npusan_outside_wait, decision.frames, {}, &wait.address);
    }
    return true;
  });
  for (PollState::Decision& decision : polls_.decisions) --decision.instructions_left;
}

void Core::ListWatched(std::set<uint64_t>& addresses) const {
  if (state_ == State::kPolling) addresses.insert(polls_.watched.begin(), polls_.watched.end());
}

// A write that is deferred gets its contents when it is committed.
void Core::OpenWrite(WriteLog::Write write) {
  if (memory_.Find(Space::kGm, write.extent.hull()) == nullptr) return;
  write.horizon = polls_.horizon;
  if (is_apart()) return uncommitted_.push_back(std::move(write));
  write.may_be_flag = write.extent.depth == 0 && write.extent.run <= kMostFlagBytes &&
                      (write.extent.base | write.extent.run) % sizeof(uint32_t) == 0 &&
                      !recorder_->holds_back() &&
                      polls_.noted_writes[HashFrames()]++ < kMostNotedWrites;
  write.Capture();
  open_writes_.push_back(std::move(write));
}

void Core::NoteValues(const WriteLog::Write& write) {
  const size_t count = write.extent.run / sizeof(uint32_t);
  std::array<uint32_t, 2 * kMostFlagBytes / sizeof(uint32_t)> words;
  std::memcpy(words.data(), write.contents.data(), write.contents.size());
  std::array<uint64_t, words.size() / 2> list;
  for (size_t i = 0; i < count; ++i) list[i] = uint64_t{words[i]} << 32 | words[count + i];
  recorder_->Note(Op::npusan_stored, {}, std::span(list).first(count), &write.extent.base);
}

void Core::CloseWrites() {
  for (WriteLog::Write& write : open_writes_) {
    write.Capture();
    if (write.may_be_flag) NoteValues(write);
    polls_.lens.Update(write.extent);
    // A polling loop may write its own flag again and again. That is no news to anyone.
    if (!recorder_->holds_back() || write.changed()) recorder_->Log(std::move(write));
  }
  open_writes_.clear();
}

// The Matmul library announces a wait on every turn. Only one that finds a set is a wait.
bool Core::IsEmptyMailboxWait(const Instruction& instruction) {
  const auto mailbox = instruction.As<forms::Mailbox>();
  const bool waits = instruction.op() == Op::npusan_mailbox_wait;
  // A set follows the write of its message, and the two must show at once.
  if (!waits && is_apart()) {
    unposted_.emplace_back(mailbox.address, mailbox.flag);
    return false;
  }
  Rejoin();
  int64_t& letters = launch_->mailboxes[{mailbox.address, mailbox.flag}];
  if (waits && mailbox.repeats != 0 && letters <= 0) return true;
  letters += waits ? -1 : 1;
  return false;
}

}  // namespace npusan::simulator
