#include "recorder/collector/record.h"

#include <malloc.h>

#include "absl/strings/str_cat.h"
#include "common/host/watch_request.h"
#include "common/system/files.h"
#include "recorder/collector/collector.h"
#include "recorder/collector/session.h"
#include "recorder/collector/signal_relay.h"

namespace npusan::recorder {
namespace {

Readers ReadersOfTrace(const RecordOptions& options) {
  const bool has_contents = std::ranges::any_of(options.watches, [](const std::string& watch) {
    const auto request = WatchRequest::Parse(watch);
    return request && request->keeps_content;
  });
  return has_contents ? Readers::kOwnerOnly : Readers::kUsual;
}

std::string CaptureError(const CaseWriter& written, const CaptureControls& capture, uint64_t skip) {
  if (capture.name[0] == '\0' || written.has_outputs()) return "";
  if (!written.error().empty()) return written.error();
  if (capture.matched > skip) return "the program ended first";
  return absl::StrCat(capture.matched == 0 ? "no" : "no further",
                      " launch outside a graph had a kernel whose name holds '", capture.name, "'");
}

}  // namespace

Recorder::Recorder(RecordOptions options) : options_(std::move(options)) {}
Recorder::~Recorder() = default;

absl::StatusOr<std::unique_ptr<Recorder>> Recorder::Open(const RecordOptions& options) {
  std::unique_ptr<Recorder> recorder(new Recorder(options));
  // This comes first, so that no failure leaves an earlier trace under the name.
  auto file = TraceFile::Create(options.trace, ReadersOfTrace(options));
  if (!file.ok()) return file.status();
  recorder->file_ = *std::move(file);
  recorder->options_.trace = recorder->file_->name();
  auto session = Session::Open(options);
  if (!session.ok()) return session.status();
  recorder->session_ = *std::move(session);
  if (!options.capture_launch.empty()) {
    const std::filesystem::path& folder = recorder->capture_.emplace(options.capture_folder).path();
    std::error_code error;
    if (!std::filesystem::exists(folder, error)) return FileError("create", folder);
    if (!std::filesystem::is_directory(folder) || !std::filesystem::is_empty(folder, error)) {
      return absl::InvalidArgumentError(
          options.capture_folder +
          " is in the way of the case; remove it, or name another folder with --capture-to");
    }
    recorder->options_.capture_folder = folder;
  }
  return recorder;
}

absl::StatusOr<RecordResult> Recorder::Record(const std::vector<std::string>& command) {
  const std::unique_ptr<Session> session = std::move(session_);
  SharedMemory& shared = session->shared();
  // Slots of some MiB come and go with each launch, and fresh pages cost as much as their records.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  const SignalRelay relay(shared.pool.doorbell);
  Descendants descendants(shared.inheritance);
  NPUSAN_RETURN_IF_ERROR(descendants.Start(command));
  CaseWriter captured(options_.capture_folder);
  RecordResult result = Collector(shared, *file_, captured, descendants).Follow(options_);
  result.has_case = captured.has_inputs();
  result.capture_error = CaptureError(captured, shared.capture, options_.launch_skip);
  return result;
}

}  // namespace npusan::recorder
