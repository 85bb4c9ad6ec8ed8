// How a core polls GM: what it notes of its polls, and when it gives way to the others.
#include <algorithm>

#include "simulator/core/core.h"

namespace npusan::simulator {
namespace {

// A read that reaches further is no flag.
constexpr uint64_t kMostPolledBytes = 1 << 20;
// Rewriting more than this with the same contents counts as a change.
constexpr uint64_t kMostComparedBytes = 4096;

}  // namespace

void Core::Turn(abi::PollLoop& loop, bool again) {
  SettleStore();
  polls_in_turn_ = 0;
  spin_.Turn(loop, again);
  recorder_->EndTurn(registers_, queues_.idle());
  if (!again || !std::exchange(has_polled_, false)) return;
  Rejoin();
  if (spin_.circles()) {
    launch_->longest_period = std::max(launch_->longest_period, spin_.period());
  } else {
    ++launch_->progress;
  }
  GiveWay(State::kPolling);
}

void Core::NotePoll(const Box& extent, bool never_refreshed) {
  Rejoin();
  // The read may also be in an inner loop that the compiler did not take for a polling one.
  if (++polls_in_turn_ > kRereadsPerTurn) NoteRead(extent.base);
  recent_reads_[Scramble(extent.base) % recent_reads_.size()] = extent.base;
  SettleStore();
  has_polled_ = true;
  poll_frames_.assign(frames_.begin(), frames_.end());
  if (!recorder_->recording()) return;
  std::vector<uint64_t> writes;
  if (extent.hull().size() <= kMostPolledBytes) launch_->writes.News(number_, extent, writes);
  const forms::Poll poll{never_refreshed ? 1U : 0U};
  recorder_->HoldBack();
  recorder_->Note(Op::npusan_poll, frames_, writes, &poll.never_refreshed);
}

// The compiler can only guess which copy a loop's exit depends on. The note confirms the guess, and
// names the copy by its call stack.
void Core::NoteTest(Range loaded) {
  if (const auto frames = ForgetCopy(Box::Of(loaded))) {
    recorder_->Note(Op::npusan_poll_test, *frames);
  }
}

// Forgets all bytes of a copy that brought some of `extent`, and returns its call stack.
std::optional<std::vector<uint64_t>> Core::ForgetCopy(const Box& extent) {
  const auto found = std::ranges::find_if(untested_, [&](const UntestedBytes& bytes) {
    return Overlap(Box::Of(bytes.range), extent).has_value();
  });
  if (found == untested_.end()) return std::nullopt;
  std::vector<uint64_t> frames = found->frames;
  std::erase_if(untested_, [&](const UntestedBytes& bytes) { return bytes.frames == frames; });
  return frames;
}

void Core::ForgetOverwritten(Range overwritten) {
  for (size_t i = untested_.size(); i-- > 0;) {
    const Range old = untested_[i].range;
    if (!old.Overlaps(overwritten)) continue;
    if (overwritten.end < old.end) {
      untested_.push_back({{overwritten.end, old.end}, untested_[i].frames});
    }
    untested_[i].range.end = std::max(old.begin, overwritten.begin);
  }
  std::erase_if(untested_, [](const UntestedBytes& bytes) { return bytes.range.empty(); });
}

// Bytes that are used before they are tested are data, and the copy that brought them is no poll.
void Core::ForgetUsed(const Footprint& footprint) {
  for (const Access& access : footprint.accesses) {
    if (access.space != Space::kUb || !access.reads()) continue;
    for (const Piece& piece : footprint.PiecesOf(access)) {
      while (piece.content == Content::kData && ForgetCopy(piece.extent)) continue;
    }
  }
}

void Core::ForgetUntested(const Footprint& footprint) {
  ForgetUsed(footprint);
  for (const Access& access : footprint.accesses) {
    const auto is_hit = [&](const UntestedBytes& bytes) {
      return bytes.range.Overlaps(access.hull);
    };
    if (access.space != Space::kUb || !access.writes() || std::ranges::none_of(untested_, is_hit)) {
      continue;
    }
    for (const Piece& piece : footprint.PiecesOf(access)) {
      piece.extent.ForEachRun(
          [&](uint64_t address, uint64_t bytes) { ForgetOverwritten({address, address + bytes}); });
    }
  }
}

// A polling loop may write its own flag again and again. That is no news to anyone.
Bytes Core::ComparedBytes(Range range) {
  const bool compares = recorder_->holds_back() && range.size() <= kMostComparedBytes;
  const std::byte* host = compares ? memory_.Find(Space::kGm, range) : nullptr;
  return {host, host == nullptr ? 0 : range.size()};
}

void Core::BeginWrite(Range hull) {
  SettleStore();
  written_ = ComparedBytes(hull);
  overwritten_.assign(written_.begin(), written_.end());
}

bool Core::WriteChangedMemory() const {
  return written_.empty() || !std::ranges::equal(written_, overwritten_);
}

// The kernel's code carries out a scalar store after the core has returned its address.
void Core::SettleStore() {
  if (open_store_ && WriteChangedMemory()) Log(*open_store_);
  open_store_.reset();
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
