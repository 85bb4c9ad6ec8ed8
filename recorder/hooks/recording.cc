#include "recorder/hooks/recording.h"

#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>

#include "recorder/hooks/call_stack.h"
#include "recorder/hooks/hooked_call.h"
#include "recorder/hooks/originals.h"
#include "recorder/hooks/process_notes.h"

namespace npusan::recorder {
namespace {

constinit thread_local int depth = 0;

uint64_t Microseconds() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

// The program may read errno after a call.
struct KeepErrno {
  int value = errno;
  ~KeepErrno() { errno = value; }
};

}  // namespace

void SendNote(SharedMemory& shared, Call note, std::initializer_list<uint64_t> arguments,
              std::string_view text, std::span<const uint64_t> list) {
  const uint64_t number = shared.call_counter += 2;
  const std::array<uint64_t, 7> head{static_cast<uint64_t>(note),
                                     SharedMemory::kStackIds,
                                     arguments.size(),
                                     number - 1,
                                     number,
                                     Microseconds(),
                                     0};
  Send(MessageHeader::kCall, {head, arguments, list}, std::string(text) + '\0');
}

void SendLoss(std::string_view cause) { Send(MessageHeader::kLoss, {}, cause); }

Unrecorded::Unrecorded() { ++depth; }
Unrecorded::~Unrecorded() { --depth; }

Recording::Recording(Call call, Call meaning, const void* caller) : call_(call), meaning_(meaning) {
  const KeepErrno keep;
  // An instrumented kernel needs the word for its buffer even after the collector has gone.
  if (depth++ == 0) shared = Attached();
  if (shared == nullptr || Shared() == nullptr) return;
  stack_ = SendStack(caller);
  SendProcessNotes(*shared);
  entry_number = ++shared->call_counter;
  microseconds_ = Microseconds();
  BeforeCall({*shared, meaning, entry_number});
}

Recording::~Recording() { --depth; }

uint64_t Recording::Word(Text text) {
  texts_.append(text.value == nullptr ? "" : text.value).push_back('\0');
  return Word(text.value);  // For the observer. The collector puts the text's id in its place.
}

uint64_t Recording::Word(Key key) const {
  constexpr size_t kLongest = 256;
  return key.value == nullptr ? 0 : Hash({key.value, strnlen(key.value, kLongest)});
}

uint64_t Recording::Word(NumericKey key) const {
  return Hash({reinterpret_cast<const char*>(&key), sizeof key});
}

// A key opens device memory to whoever has it, so a trace gets only what tells keys apart.
uint64_t Recording::Hash(std::string_view key) const {
  uint64_t hash = shared->salt;
  for (const unsigned char byte : key) {
    hash = (hash ^ byte) * 0x9e3779b97f4a7c15 + shared->salt;
    hash ^= hash >> 29;
  }
  return hash;
}

uint64_t Recording::Word(InSymbol place) {
  void* memory = nullptr;
  if (status_ != 0 || runtime::aclrtGetSymbolAddress(place.symbol, {&memory}) != 0) return 0;
  const uint64_t bytes = SizeOfSymbol(place.symbol);
  SendNote(*shared, Call::aclrtGetSymbolAddress, {Word(place.symbol), Word(memory)}, {},
           {&bytes, 1});
  entry_number = ++shared->call_counter;
  return Word(memory) + place.offset;
}

void Recording::SendWait(std::span<const uint64_t> operands) {
  Send(MessageHeader::kWaiting, UINT64_MAX, operands);
}

void Recording::SendCall(std::span<const uint64_t> operands) {
  const KeepErrno keep;
  if (status_ == 0) Observe(meaning_, operands, *this);
  if (!shared->pool.has_reader()) return;
  Send(MessageHeader::kCall, ++shared->call_counter, operands);
  AfterCall({*shared, meaning_, entry_number, status_ == 0, operands, list,
             launch.kernel == nullptr ? std::string_view() : launch.kernel->symbol});
}

void Recording::Send(MessageHeader::Kind kind, uint64_t return_number,
                     std::span<const uint64_t> operands) {
  const std::array<uint64_t, 7> head{static_cast<uint64_t>(call_),
                                     stack_,
                                     operands.size(),
                                     entry_number,
                                     return_number,
                                     microseconds_,
                                     static_cast<uint32_t>(status_)};
  recorder::Send(kind, {head, operands, list}, texts_);
}

}  // namespace npusan::recorder
