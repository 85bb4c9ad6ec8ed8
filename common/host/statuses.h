// What the runtime's statuses say about the device, for the hooks and for replay.
#pragma once

#include <cstdint>

namespace npusan {

enum class StatusKind : uint8_t {
  kSuccess,
  kRefused,      // The call did nothing, and the device is unharmed.
  kNotReady,     // A query has found work that is not complete.
  kWaitTimeout,  // A wait gave up, and the work goes on.
  kOverflow,     // The work ran to its end, and some arithmetic overflowed.
  kTaskTimeout,  // The device stopped a task that ran for too long, so its cores are at rest.
  kTaskFault,    // The device stopped a task at an exception or a trap.
  kDeviceError,  // The device or the runtime failed, and what has run is not known.
};

struct StatusInfo {
  int32_t status;
  StatusKind kind;
};

// The comments give the names in rt_error_codes.h, after ACL_ERROR_RT_.
inline constexpr StatusInfo kStatuses[] = {
    {0, StatusKind::kSuccess},          {107019, StatusKind::kWaitTimeout},  // WAIT_TIMEOUT
    {107020, StatusKind::kTaskTimeout},                                      // TASK_TIMEOUT
    {107022, StatusKind::kDeviceError},                                      // DEVICE_TASK_ABORT
    {107023, StatusKind::kDeviceError},                                      // STREAM_ABORT
    {107035, StatusKind::kDeviceError},                                      // TASK_ABORT_STOP
    {207003, StatusKind::kOverflow},                                         // AICORE_OVER_FLOW
    {207016, StatusKind::kOverflow},                                         // AIVEC_OVER_FLOW
    {207017, StatusKind::kOverflow},                                         // OVER_FLOW
    {507004, StatusKind::kNotReady},                                         // STREAM_NOT_COMPLETE
    {507006, StatusKind::kNotReady},                                         // EVENT_NOT_COMPLETE
    {507009, StatusKind::kRefused},      // TASK_TYPE_NOT_SUPPORT
    {507011, StatusKind::kTaskFault},    // MODEL_EXECUTE, which is a fault inside a graph
    {507012, StatusKind::kWaitTimeout},  // REPORT_TIMEOUT
    {507013, StatusKind::kTaskFault},    // SYS_DMA
    {507014, StatusKind::kTaskTimeout},  // AICORE_TIMEOUT
    {507015, StatusKind::kTaskFault},    // AICORE_EXCEPTION
    {507016, StatusKind::kTaskFault},    // AICORE_TRAP_EXCEPTION
    {507017, StatusKind::kTaskTimeout},  // AICPU_TIMEOUT
    {507018, StatusKind::kTaskFault},    // AICPU_EXCEPTION
    {507034, StatusKind::kTaskTimeout},  // VECTOR_CORE_TIMEOUT
    {507035, StatusKind::kTaskFault},    // VECTOR_CORE_EXCEPTION
    {507036, StatusKind::kTaskFault},    // VECTOR_CORE_TRAP_EXCEPTION
    {507042, StatusKind::kTaskFault},    // AICORE_TRAP_READ_OVERFLOW
    {507043, StatusKind::kTaskFault},    // AICORE_TRAP_WRITE_OVERFLOW
    {507044, StatusKind::kTaskFault},    // VECTOR_CORE_TRAP_READ_OVERFLOW
    {507045, StatusKind::kTaskFault},    // VECTOR_CORE_TRAP_WRITE_OVERFLOW
    {507046, StatusKind::kWaitTimeout},  // STREAM_SYNC_TIMEOUT
    {507047, StatusKind::kWaitTimeout},  // EVENT_SYNC_TIMEOUT
    {507048, StatusKind::kTaskTimeout},  // FFTS_PLUS_TIMEOUT
    {507049, StatusKind::kTaskFault},    // FFTS_PLUS_EXCEPTION
    {507050, StatusKind::kTaskFault},    // FFTS_PLUS_TRAP_EXCEPTION
    {507915, StatusKind::kTaskTimeout},  // CCU_TIMEOUT
    {507916, StatusKind::kTaskFault},    // CCU_EXCEPTION
};

constexpr StatusKind KindOfStatus(int32_t status) {
  for (const StatusInfo& info : kStatuses) {
    if (info.status == status) return info.kind;
  }
  constexpr int32_t kInternalErrors = 507;
  return status / 1000 == kInternalErrors ? StatusKind::kDeviceError : StatusKind::kRefused;
}

// A wait that returns one of these has waited: the status is that of a task, and not of the call.
constexpr bool IsTaskStatus(int32_t status) {
  const StatusKind kind = KindOfStatus(status);
  return kind == StatusKind::kOverflow || kind == StatusKind::kTaskTimeout ||
         kind == StatusKind::kTaskFault;
}

// After one of these, some task may not have run to its end.
constexpr bool IsDeviceFailure(int32_t status) {
  const StatusKind kind = KindOfStatus(status);
  return kind == StatusKind::kTaskTimeout || kind == StatusKind::kTaskFault ||
         kind == StatusKind::kDeviceError;
}

}  // namespace npusan
