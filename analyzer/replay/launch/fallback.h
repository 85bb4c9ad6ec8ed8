// Why a launch falls back from the speculative replay to the full one. The JSON report counts the
// launches under these names, and docs/architecture.md explains them.
#pragma once

namespace npusan::fallback {

// Known before the launch.
constexpr const char* kSerialChecker = "serial-checker";
constexpr const char* kGivenUp = "given-up";
constexpr const char* kNoSlices = "no-slices";
// Found in one slice. NeedsFullReplay has one more, for the checkers.
constexpr const char* kUnfinished = "unfinished";
constexpr const char* kSimt = "simt";
constexpr const char* kWaits = "waits";
constexpr const char* kLimit = "limit";
constexpr const char* kSignals = "signals";
constexpr const char* kFindingInGm = "finding-in-gm";
constexpr const char* kUntimedAccess = "untimed-access";
// Found when the main thread validates the slices.
constexpr const char* kBounds = "bounds";
constexpr const char* kUndefinedBytes = "undefined-bytes";
constexpr const char* kConflict = "conflict";

}  // namespace npusan::fallback
