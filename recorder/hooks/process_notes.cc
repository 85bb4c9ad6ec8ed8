#include "recorder/hooks/process_notes.h"

#include <unistd.h>

#include <charconv>
#include <utility>

#include "common/host/visible_devices.h"
#include "recorder/hooks/modules.h"
#include "recorder/hooks/process_state.h"
#include "recorder/hooks/recording.h"

namespace npusan::recorder {
namespace {

constexpr std::string_view kTestEntry = "PYTEST_CURRENT_TEST=";

// What a thread saw when it last looked. Reading the whole environment would double a hook's cost.
// The test's entry, or else the last one, is enough to tell: setenv replaces it or adds after it.
struct Seen {
  char** environment = nullptr;
  char** place = nullptr;
  const char* entry = nullptr;
  const char* next = nullptr;
  const char* framework = nullptr;
  bool valid = false;

  bool IsCurrent() const {
    return valid && environment == environ && framework == PoolingFramework() &&
           (place == nullptr || (place[0] == entry && place[1] == next));
  }
};

constinit thread_local Seen seen;

struct Noted {
  bool process = false;
  const char* framework = nullptr;
  std::string test;

  void AfterFork() {
    *this = {};
    seen = {};
  }
};

// "tests/test_add.py::test_tail (call)" gives "tests/test_add.py::test_tail".
std::string_view LookForTest() {
  seen = {.environment = environ, .framework = PoolingFramework(), .valid = true};
  for (char** place = seen.environment; place != nullptr && *place != nullptr; ++place) {
    seen.place = place;
    seen.entry = place[0];
    seen.next = place[1];
    if (const std::string_view entry = seen.entry; entry.starts_with(kTestEntry)) {
      return entry.substr(0, entry.rfind(" (")).substr(kTestEntry.size());
    }
  }
  return {};
}

void SendRank(SharedMemory& shared) {
  for (const char* name : {"RANK", "RANK_ID", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    const char* value = std::getenv(name);
    const std::string_view text = value == nullptr ? "" : value;
    uint32_t rank = 0;
    if (std::from_chars(text.begin(), text.end(), rank).ec == std::errc()) {
      return SendNote(shared, Call::RankNote, {rank});
    }
  }
}

}  // namespace

void SendProcessNotes(SharedMemory& shared) {
  if (seen.IsCurrent()) return;
  const Locked<Noted> noted;
  if (!std::exchange(noted->process, true)) {
    SendRank(shared);
    uint64_t device = 0;
    for (const uint32_t machine_device : VisibleDevices()) {
      SendNote(shared, Call::DeviceNote, {device++, machine_device});
    }
  }
  if (const std::string_view test = LookForTest(); test != noted->test) {
    SendNote(shared, Call::TestNote, {0}, noted->test = test);
  }
  if (seen.framework != nullptr && std::exchange(noted->framework, seen.framework) == nullptr) {
    SendNote(shared, Call::PoolNote, {0}, seen.framework);
  }
}

}  // namespace npusan::recorder
