// Records one core's instructions, and leaves out the idle turns of its polling loops.
//
// While the core polls, records are held back turn by turn. A turn is idle if it sees no new write,
// changes nothing, and leaves registers and flags as it found them. Of equal idle turns only the
// last two are kept, which still shows a race between one turn and the next.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "common/isa/pipe_queues.h"
#include "common/isa/registers.h"
#include "simulator/core/polls/write_log.h"
#include "simulator/core/probing.h"

namespace npusan::simulator {

class CoreRecorder {
 public:
  CoreRecorder(probes::LaunchWords words, uint32_t core, WriteLog& log);
  CoreRecorder(const CoreRecorder&) = delete;
  CoreRecorder& operator=(const CoreRecorder&) = delete;
  ~CoreRecorder() { Flush(); }

  bool recording() const { return probe_.recording() && !is_muted_; }
  // A trial leaves no records.
  void Mute(bool is_muted) { is_muted_ = is_muted; }
  bool holds_back() const { return holds_back_; }
  // The number of the latest record, from 0.
  uint64_t last_number() const { return records_ - 1; }

  // `argument` is the position of the kernel's argument that its address in GM came from.
  void Record(const Instruction& instruction, std::span<const uint64_t> frames,
              uint32_t argument = 0);
  // The same for an instruction without types, whose operands are `form`. A scalar access costs so
  // little that its record has to be made inline.
  template <typename Form>
  [[gnu::always_inline]] void Record(Op op, const Form& form, std::span<const uint64_t> frames,
                                     uint32_t argument = 0) {
    const auto* operands = reinterpret_cast<const uint64_t*>(&form);
    if (!recording()) return;
    if (holds_back_) return Record({FindInstruction(Index(op)), {}, operands}, frames, argument);
    ++records_;
    probe_.Append(HeaderOf(op, {}, frames.size(), std::size(Form::kOperands), 0, argument),
                  frames.data(), operands, nullptr);
  }
  // Records one of the simulator's own notes.
  void Note(Op op, std::span<const uint64_t> frames, std::span<const uint64_t> list = {},
            const uint64_t* operands = nullptr) {
    Record({FindInstruction(Index(op)), {}, operands, list}, frames);
  }
  // Passes a write on to the log, once it is sure that its record stays.
  void Log(WriteLog::Write write);

  // Call at each poll that is in vain.
  void HoldBack() { holds_back_ = true; }
  // Call when a poll comes round again. `at_rest` says that no instruction waits in a pipe.
  void EndTurn(const Registers& registers, bool at_rest);
  // Hands over all that is held back.
  void Flush();

 private:
  struct Turn {
    std::vector<uint64_t> words;
    uint64_t records = 0;
    bool operator==(const Turn&) const = default;
  };

  void Judge(const Instruction& instruction);
  void Write(const Turn& turn);

  probes::ProbeWriter probe_;
  WriteLog& log_;
  uint64_t records_ = 0;
  bool holds_back_ = false;
  bool is_muted_ = false;

  std::deque<Turn> idle_;
  Turn turn_;
  bool acts_ = false;          // The turn has an effect other than `writes_`.
  uint64_t flag_balance_ = 0;  // Zero if its sets and waits cancel out.
  std::vector<WriteLog::Write> writes_;
  uint64_t registers_ = 0;  // Their fingerprint when it began.
  // The turn before, if all that it did was to write, and how often it has been recorded in a row.
  Turn writing_turn_;
  int writing_turns_ = 0;
};

}  // namespace npusan::simulator
