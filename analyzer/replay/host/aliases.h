// Memory with several addresses: virtual memory, IPC memory and registered host memory.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "analyzer/replay/host/allocations.h"

namespace npusan {

// Each method takes the call of its name. `device` is the one that the memory lies on.
class Aliases {
 public:
  Aliases(ReplayContext& context, TaskHistory& history, Allocations& allocations, const Agent& host)
      : context_(context), history_(history), allocations_(allocations), host_(host) {}

  void Reserve(const HostCall& call);
  void ReleaseAddresses(const HostCall& call);
  void AllocatePhysical(const HostCall& call, Buffer::Kind kind, uint32_t device);
  void FreePhysical(const HostCall& call);
  void ExportPhysical(const HostCall& call);
  void ImportPhysical(const HostCall& call);
  void Map(const HostCall& call);
  void Unmap(const HostCall& call);
  void SetAccess(const HostCall& call, uint32_t device, uint64_t flags);

  void Export(const HostCall& call);
  void Import(const HostCall& call);
  void CloseKey(const HostCall& call);
  void CloseImport(const HostCall& call, uint64_t address);

  void RegisterHost(const HostCall& call, uint64_t flags);
  void AddDeviceAddress(const HostCall& call, uint64_t host_address, uint64_t device_address);
  void UnregisterHost(const HostCall& call);

  void ReportLeaks();

 private:
  struct Physical;
  // Backs the physical memory that is first mapped into one reservation, each piece at the
  // addresses that it got there. So a tensor may lie across several pieces.
  struct Arena {
    std::shared_ptr<Block> backing;
    std::map<uint64_t, std::weak_ptr<Physical>> tenants;  // By home.
  };
  struct Physical {
    Block block;  // Only describes it.
    std::shared_ptr<Block> backing;
    Range home;  // Its addresses in the backing, from its first mapping on.
    uint32_t mappings = 0;
  };
  struct Exported {
    uint64_t bytes;
    std::shared_ptr<Block> backing;
    uint64_t home;
  };
  struct Process {
    std::map<uint64_t, std::shared_ptr<Physical>> handles;
    std::map<uint64_t, std::shared_ptr<Physical>> mapped;  // By address.
    std::map<uint64_t, std::vector<Arena>> arenas;         // By reservation.
    std::multimap<uint64_t, uint64_t> imports;             // Addresses by key.
    std::map<uint64_t, Buffer> registered;                 // Host memory, by start.
    std::map<uint64_t, uint64_t> device_addresses;         // Of that.
  };

  void GiveHome(const HostCall& call, const Block& view, const std::shared_ptr<Physical>& physical,
                Range range);
  // Reports the accesses of this process through `mapping` that may still run.
  void EndMapping(const HostCall& call, Mapping& mapping, bool has_twin);
  void CloseView(const HostCall& call, uint64_t address, bool has_twin);

  ReplayContext& context_;
  TaskHistory& history_;
  Allocations& allocations_;
  const Agent& host_;
  std::map<uint32_t, Process> processes_;
  std::map<uint64_t, std::shared_ptr<Physical>> shared_;  // By key.
  std::map<uint64_t, Exported> exported_;                 // By key.
};

}  // namespace npusan
