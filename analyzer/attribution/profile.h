// What the profiler's notes mean: their names, their clock and their tasks.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analyzer/host_event.h"

namespace npusan {

// "float16" for an aclDataType. Empty for one that has no such name.
std::string_view AclTypeName(uint64_t type);

class Profile {
 public:
  struct Task {
    calls::ProfilerTaskNote note;
    uint32_t process;
    uint32_t stream;
    bool was_hooked;
  };

  // Takes the Called event of each call. Times and tasks are right only after Finish().
  void Follow(const HostEvent& event);
  void Finish();

  // Empty if the trace does not hold it.
  std::string_view NameOf(uint64_t hash) const;
  // Of a span or an event: its item's name, or else its type's, or else their numbers.
  std::string Title(uint64_t level, uint64_t type, uint64_t item = 0) const;
  // On the clock of the calls.
  uint64_t Nanoseconds(uint32_t process, uint64_t ticks) const;

  uint64_t CountUnhookedTasks() const {
    return std::ranges::count(tasks, false, &Task::was_hooked);
  }

  // Each once. Of those that no hook saw, only the ones that do or order work.
  std::vector<Task> tasks;
  uint64_t skipped_reports = 0;
  std::vector<uint32_t> refusing_devices;  // Those for which the command to start failed.

 private:
  struct Reading {
    uint64_t ticks;
    uint64_t nanoseconds;
  };

  void AddTask(const HostCall& call, const calls::ProfilerTaskNote& note);

  absl::flat_hash_map<uint64_t, std::string_view> names_;
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, std::string_view> types_;
  std::map<uint32_t, std::vector<Reading>> clocks_;                  // By process.
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, size_t> last_;  // Each thread's latest task.
  std::set<uint32_t> expanded_;  // The processes whose stream ids are expanded.
};

}  // namespace npusan
