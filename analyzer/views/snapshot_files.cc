#include "analyzer/views/snapshot_files.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "analyzer/checkers/watch/watches.h"
#include "analyzer/replay/host/host_events.h"
#include "analyzer/text.h"
#include "common/system/files.h"
#include "common/system/npy.h"
#include "common/system/output_file.h"

namespace npusan {
namespace {

// Safe in a file's name, and in a cell of a spreadsheet.
std::string Plain(std::string_view name) {
  constexpr size_t kLongest = 80;
  std::string plain(name.substr(0, kLongest));
  for (char& letter : plain) {
    if (!absl::ascii_isalnum(letter) && letter != '.') letter = '_';
  }
  return plain;
}

// The declared type and shape if they account for all of the bytes, and otherwise plain bytes.
// NumPy has no bfloat16, so that is given as its bits.
std::string HeaderOf(const WatchedTensor& tensor) {
  const std::string_view type = tensor.declared.type;
  uint32_t bits = 8;
  const size_t digits = std::min(type.find_first_of("0123456789"), type.size());
  const std::string_view family = type.substr(0, digits);
  const char kind = family == "float"                        ? 'f'
                    : family == "int"                        ? 'i'
                    : family == "uint" || family == "bfloat" ? 'u'
                                                             : 'b';
  const bool is_known =
      kind == 'b' ? type == "bool" : absl::SimpleAtoi(std::string(type.substr(digits)), &bits);
  uint64_t bytes = bits / 8;
  for (const uint64_t size : tensor.declared.shape) bytes *= size;
  return is_known && bytes == tensor.range.size() ? NpyHeader(kind, bits / 8, tensor.declared.shape)
                                                  : NpyHeader('u', 1, {tensor.range.size()});
}

}  // namespace

absl::StatusOr<SnapshotFiles> WriteSnapshots(const Trace& trace,
                                             const std::filesystem::path& folder) {
  Operators operators;
  Watches watches;
  ForEachHostEvent(trace, [&](const HostEvent& event) {
    operators.Follow(event);
    watches.Follow(event, operators);
  });
  SnapshotFiles written{watches.snapshots};
  if (written.snapshots == 0) return written;
  std::error_code error;
  if (std::filesystem::create_directories(folder, error)) {
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all, error);
  }
  if (error) {
    return absl::InvalidArgumentError(
        Cat("cannot create ", folder.string(), ": ", error.message()));
  }
  std::vector<uint32_t> order;
  for (const WatchedTensor& tensor : watches.tensors) {
    for (const Snapshot& snapshot : tensor.snapshots) order.push_back(snapshot.note);
  }
  std::ranges::sort(order);
  std::vector<std::string> rows(order.size());
  for (const WatchedTensor& tensor : watches.tensors) {
    ContentReader reader(tensor);
    for (const Snapshot& snapshot : tensor.snapshots) {
      const size_t number = std::ranges::lower_bound(order, snapshot.note) - order.begin();
      const CitedCall& call = snapshot.call;
      const uint32_t own = operators.OwnOf(call.index);
      const std::string op =
          own == kNowhere ? Plain(call.site->name())
                          : Cat(Plain(operators.all[own].name()), "_", operators.all[own].ordinal);
      const char* moment = snapshot.is_after ? "after" : "before";
      std::string file;
      if (const std::string* content = reader.Read(snapshot)) {
        file = absl::StrFormat("device%d-thread%d-%06d-%s-%s-%s.npy", tensor.device, call.thread,
                               number + 1, op, moment, Plain(tensor.key));
        NPUSAN_RETURN_IF_ERROR(WritePrivateFile(folder / file, HeaderOf(tensor) + *content));
        ++written.files;
      }
      const std::optional<uint32_t> step = operators.StepNumber(call.index);
      rows[number] =
          absl::StrFormat("%d,%d,%d,%s,%s,%s,%s,%d,0x%016x,%s\n", number + 1, tensor.device,
                          call.thread, step ? Cat(*step) : "", op, moment, Plain(tensor.key),
                          tensor.range.size(), snapshot.checksum, file);
    }
  }
  std::string table = "number,device,thread,step,operator,moment,tensor,bytes,checksum,file\n";
  for (const std::string& row : rows) table += row;
  NPUSAN_RETURN_IF_ERROR(WriteFile(folder / "snapshots.csv", table));
  return written;
}

}  // namespace npusan
