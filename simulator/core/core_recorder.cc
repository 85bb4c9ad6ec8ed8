#include "simulator/core/core_recorder.h"

#include <algorithm>
#include <bit>

#include "common/isa/scramble.h"

namespace npusan::simulator {
namespace {

// Beyond these the core has left its loop, or does real work in it.
constexpr size_t kMostTurnWords = 1 << 16;
constexpr size_t kMostIdleTurns = 256;

}  // namespace

CoreRecorder::CoreRecorder(probes::LaunchWords words, uint32_t core, WriteLog& log)
    : probe_(OpenProbes(words, core)), log_(log) {}

void CoreRecorder::Record(const Instruction& instruction, std::span<const uint64_t> frames,
                          uint32_t argument) {
  if (!recording()) return;
  const probes::RecordHeader header =
      HeaderOf(instruction.op(), instruction.types, frames.size(),
               instruction.info->operands.size(), instruction.list.size(), argument);
  ++records_;
  if (!holds_back_) {
    return probe_.Append(header, frames.data(), instruction.operands, instruction.list.data());
  }
  std::vector<uint64_t>& words = turn_.words;
  words.push_back(std::bit_cast<uint64_t>(header));
  words.insert(words.end(), frames.begin(), frames.end());
  words.insert(words.end(), instruction.operands, instruction.operands + header.operands);
  words.insert(words.end(), instruction.list.begin(), instruction.list.end());
  ++turn_.records;
  Judge(instruction);
  if (words.size() > kMostTurnWords) Flush();
}

void CoreRecorder::Judge(const Instruction& instruction) {
  switch (instruction.op()) {
    case Op::set_flag:
      flag_balance_ += Scramble(PipeFlag::Of(instruction).index());
      break;
    case Op::wait_flag:
      flag_balance_ -= Scramble(PipeFlag::Of(instruction).index());
      break;
    case Op::npusan_poll:
    case Op::npusan_poll_test:
      acts_ |= !instruction.list.empty();
      break;
    case Op::npusan_outside_wait:
      acts_ = true;
      break;
    case Op::pipe_barrier:
    case Op::dsb:
    case Op::dcci:
    case Op::npusan_signal_wait:
      break;
    default:
      // The cube's pipes keep unit flags.
      acts_ |= instruction.info->effect == Effect::kSync ||
               instruction.info->pipe == Pipe::kMatrix || instruction.info->pipe == Pipe::kFix;
  }
}

void CoreRecorder::Log(WriteLog::Write write) {
  if (holds_back_) {
    acts_ |= write.atomic;
    writes_.push_back(std::move(write));
  } else {
    log_.Add(std::move(write));
  }
}

void CoreRecorder::EndTurn(const Registers& registers, bool at_rest) {
  const bool same_registers =
      std::exchange(registers_, registers.fingerprint()) == registers.fingerprint();
  if (!holds_back_ || turn_.records == 0) return;
  const bool is_plain = same_registers && at_rest && !acts_ && flag_balance_ == 0;
  if (is_plain && writes_.empty()) {
    if (std::ranges::count(idle_, turn_) == 2) {
      const auto oldest = std::ranges::find(idle_, turn_);
      records_ -= turn_.records;
      std::rotate(oldest, oldest + 1, idle_.end());
    } else {
      idle_.push_back(turn_);
    }
    if (idle_.size() > kMostIdleTurns) {
      Write(idle_.front());
      idle_.pop_front();
    }
  } else if (is_plain && idle_.empty() && turn_ == writing_turn_ && writing_turns_ == 2) {
    // A heartbeat. Whoever reads it is ordered after the same instructions of an earlier turn.
    records_ -= turn_.records;
    writes_.clear();
  } else {
    const int repeats = idle_.empty() && turn_ == writing_turn_ ? writing_turns_ : 0;
    writing_turn_ = turn_;
    Flush();
    writing_turns_ = is_plain ? repeats + 1 : 0;
    holds_back_ = true;
  }
  turn_.words.clear();
  turn_.records = 0;
}

void CoreRecorder::Flush() {
  if (!holds_back_) return;
  for (const Turn& turn : idle_) Write(turn);
  Write(turn_);
  for (WriteLog::Write& write : writes_) log_.Add(std::move(write));
  idle_.clear();
  turn_.words.clear();
  turn_.records = 0;
  writes_.clear();
  writing_turns_ = 0;
  flag_balance_ = 0;
  acts_ = holds_back_ = false;
}

void CoreRecorder::Write(const Turn& turn) {
  const uint64_t* word = turn.words.data();
  for (uint64_t i = 0; i < turn.records; ++i) {
    const auto header = std::bit_cast<probes::RecordHeader>(*word++);
    const uint64_t* operands = word + header.frames;
    probe_.Append(header, word, operands, operands + header.operands);
    word = operands + header.operands + header.list;
  }
}

}  // namespace npusan::simulator
