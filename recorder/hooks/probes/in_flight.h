// The launches that the device may still be running. An event behind each tells when it has ended,
// so nothing here makes a stream wait. Their buffers are read at the program's own waits.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

#include "recorder/hooks/probes/probe_buffer.h"
#include "recorder/shared_memory.h"

namespace npusan::recorder {

// Whether launches are followed: with --launch-timeout, or once one has had a buffer.
bool FollowsLaunches();

// Device memory for a buffer in the current context, within the budget. While that is spent, this
// waits for launches in flight for as long as they write records. The error is a clause.
struct Reserved {
  std::optional<DeviceMemory> memory;
  std::string error;
};
Reserved ReserveBuffer(const ProbeSettings& settings, uint64_t bytes);
std::string NoRoomFor(uint64_t bytes);
// For a buffer that no kernel was given.
void ReturnBuffer(const DeviceMemory& memory);
// What a kernel gets in place of a buffer. It lasts as long as the current context.
// Null if there is none to be had.
void* InertBlock();

// Each goes right after the call that gave the stream its task. `launch` is its entry number.
void Follow(uint64_t launch, void* stream, const std::optional<ProbeBuffer>& buffer);
void Follow(void* stream, std::shared_ptr<Records> records);
// Reads the records of tasks that have ended. It waits until is_done(), for as long as tasks write
// records, and returns whether it is done.
bool ReadUntil(const std::function<bool()>& is_done);
void ReadWhatHasEnded();

void NoteEventRecord(void* event, void* stream);
// The program has waited, and got `status`. Without a stream, it waited for the whole context.
void ReadAfterWait(std::optional<void*> stream, int32_t status);
void ReadAfterEventWait(void* event, int32_t status);
// Each of these goes ahead of the call that ends the thing.
void ReadBeforeAbort(void* stream);
void ReadBeforeContextEnds(void* context);
void ReadBeforeReset(int32_t device, bool by_force);
void ReadBeforeExit();
void NoteExplicitContext(void* context);

// Sends what every buffer holds by now, and which launch each stream is at.
void ReadAll(SharedMemory& shared);
// The longest that a launch has been the first unfinished one of its stream.
std::chrono::steady_clock::duration LongestLaunch();

}  // namespace npusan::recorder
