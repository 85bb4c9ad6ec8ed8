#include "recorder/hooks/recording.h"

#include <cerrno>
#include <chrono>

#include "recorder/hooks/call_stack.h"

namespace npusan::recorder {
namespace {

constinit thread_local int depth = 0;

}  // namespace

Recording::Recording() {
  if (depth++ != 0 || (shared = Shared()) == nullptr) return;
  entry_number = ++shared->call_counter;
  microseconds_ =
      std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

Recording::~Recording() { --depth; }

void Recording::Send(Call call, int32_t status, const void* caller,
                     std::span<const uint64_t> arguments) {
  const int error = errno;
  const uint64_t return_number = ++shared->call_counter;
  StackBuffer buffer;
  const std::span<const uint64_t> frames = CaptureStack(caller, buffer);
  const std::array<uint64_t, 7> head{static_cast<uint64_t>(call),
                                     frames.size(),
                                     arguments.size(),
                                     entry_number,
                                     return_number,
                                     microseconds_,
                                     static_cast<uint32_t>(status)};
  recorder::Send(MessageHeader::kCall, {head, arguments, frames, list}, texts_);
  errno = error;
}

}  // namespace npusan::recorder
