// One hooked call, from its entry to its record.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "common/host/abi.h"
#include "recorder/hooks/channel.h"
#include "recorder/hooks/kernels.h"

namespace npusan::recorder {

using namespace abi;

// An operand of calls.def: an address in a variable of a kernel image.
struct InSymbol {
  InSymbol(const void* symbol, size_t offset) : symbol(symbol), offset(offset) {}

  const void* symbol;
  size_t offset;
};

// Sends an event that no call of the program stands behind. `text` is its Text argument, if any.
void SendNote(SharedMemory& shared, Call note, std::initializer_list<uint64_t> arguments,
              std::string_view text = {}, std::span<const uint64_t> list = {});

// Tells the collector what could not be recorded, as a clause.
void SendLoss(std::string_view cause);

// While this exists, the thread's calls are the recorder's own.
class Unrecorded {
 public:
  Unrecorded();
  Unrecorded(const Unrecorded&) = delete;
  Unrecorded& operator=(const Unrecorded&) = delete;
  ~Unrecorded();
};

class Recording {
 public:
  Recording(Call call, Call meaning, const void* caller);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  // False in a process that is not recorded, and inside another hook: one layer of the runtime
  // calls the next.
  bool active() const { return shared != nullptr; }

  // Notes that a wait has begun, in case it never returns.
  template <typename... Operands>
  void Wait(Operands... operands) {
    status_ = kNeverReturned;
    const uint64_t words[] = {Word(operands)..., 0};
    SendWait({words, sizeof...(operands)});
  }

  Call call() const { return call_; }
  int32_t status() const { return status_; }

  void SetResult(int32_t status) { status_ = status; }
  void SetResult(void* pointer) { result = pointer; }

  template <typename... Operands>
  void Finish(Operands... operands) {
    const uint64_t words[] = {Word(operands)..., 0};
    SendCall({words, sizeof...(operands)});
  }

  SharedMemory* shared = nullptr;
  uint64_t entry_number = 0;
  std::vector<uint64_t> list;
  struct {
    void* function = nullptr;  // A handle, a stub or a binary, as the call has it.
    uint32_t blocks = 0;
    void* stream = nullptr;
    KernelRef kernel;
    bool has_batch_mode = false;  // By its configuration.
    bool is_refused = false;      // By the hooks, because its probes would read through null.
  } launch;
  void* result = nullptr;  // Of a function that returns no status.

 private:
  template <typename T>
  uint64_t Word(T value) const {
    return (uint64_t)value;  // An integer or a pointer.
  }
  template <typename T>
  uint64_t Word(Out<T> out) const {
    return status_ == 0 && out.value != nullptr ? Word(*out.value) : 0;
  }
  uint64_t Word(Dim3 size) const { return size.count(); }
  uint64_t Word(Text text);
  uint64_t Word(Key key) const;
  uint64_t Word(OutKey key) const { return status_ == 0 ? Word(Key{key.value}) : 0; }
  uint64_t Word(NumericKey key) const;
  uint64_t Word(OutNumericKey key) const {
    return status_ == 0 && key.value != nullptr ? Word(NumericKey{*key.value}) : 0;
  }
  uint64_t Word(const EventKey& key) const { return Hash({key.bytes, sizeof key.bytes}); }
  uint64_t Word(OutEventKey key) const {
    return status_ == 0 && key.value != nullptr ? Word(*key.value) : 0;
  }
  uint64_t Word(const Condition& condition) const { return Word(condition.handle); }
  uint64_t Word(InSymbol place);

  uint64_t Hash(std::string_view key) const;
  void SendWait(std::span<const uint64_t> operands);
  void SendCall(std::span<const uint64_t> operands);
  void Send(MessageHeader::Kind kind, uint64_t return_number, std::span<const uint64_t> operands);

  Call call_;
  Call meaning_;
  int32_t status_ = 0;
  uint32_t stack_ = 0;
  uint64_t microseconds_ = 0;
  std::string texts_;
};

// Records a call that only the recorder serves.
template <typename... Operands>
void Annotate(Call call, const void* caller, std::vector<uint64_t> list, Operands... operands) {
  Recording recording(call, call, caller);
  if (!recording.active()) return;
  recording.list = std::move(list);
  recording.Finish(operands...);
}

}  // namespace npusan::recorder
