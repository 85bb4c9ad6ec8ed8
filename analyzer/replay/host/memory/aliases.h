// Memory with several addresses: virtual memory, IPC memory and registered host memory.
//
// Each byte is replayed at one address, in a backing block, and every mapping is a shift to there.
// So accesses through two mappings, or in two processes, meet in one history.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "analyzer/replay/host/memory/allocations.h"
#include "common/host/memory_calls.h"

namespace npusan {

class Aliases {
 public:
  Aliases(ReplayContext& context, TaskHistory& history, Allocations& allocations, const Agent& host)
      : context_(context), history_(history), allocations_(allocations), host_(host) {}

  void Reserve(const HostCall& call, Range range);
  // Ends a reservation or an import. `has_alias` says that the process has its bytes elsewhere too.
  void CloseView(const HostCall& call, uint64_t address, bool has_alias);
  void AllocatePhysical(const HostCall& call, const Allocation& allocation, Buffer::Kind kind,
                        uint32_t device);
  void FreePhysical(const HostCall& call, uint64_t handle);
  void ExportPhysical(const HostCall& call, calls::aclrtMemExportToShareableHandle row);
  void ImportPhysical(const HostCall& call, calls::aclrtMemImportFromShareableHandle row);
  void Map(const HostCall& call, calls::aclrtMapMem row);
  void Unmap(const HostCall& call, uint64_t address);
  void SetAccess(const HostCall& call, Range range, uint32_t device, uint64_t flags);

  void Export(const HostCall& call, calls::aclrtIpcMemGetExportKey row);
  void Import(const HostCall& call, calls::aclrtIpcMemImportByKey row);
  void CloseKey(const HostCall& call, uint64_t key);
  void CloseImport(const HostCall& call, uint64_t address);

  void RegisterHost(const HostCall& call, Range range, uint64_t flags);
  void AddDeviceAddress(const HostCall& call, uint64_t host_address, uint64_t device_address);
  void UnregisterHost(const HostCall& call, uint64_t address);

  void ReportLeaks();

 private:
  struct Physical;
  // Backs the physical memory that is first mapped into one reservation, each piece at the
  // addresses that it got there. So a tensor may lie across several pieces.
  struct Arena {
    std::shared_ptr<Block> backing;
    std::map<uint64_t, std::weak_ptr<Physical>> pieces;  // By their start in the backing.
  };
  struct Physical {
    uint32_t number;  // The index of the call that first named it.
    Block block;      // Only describes it.
    std::shared_ptr<Block> backing;
    Range backed;  // Its addresses in the backing, from its first mapping on.
    uint32_t mappings = 0;
  };
  struct Exported {
    uint64_t bytes;
    std::shared_ptr<Block> backing;
    uint64_t backed;
    uint32_t number;
  };
  struct AddressSpace {
    std::map<uint64_t, std::shared_ptr<Physical>> handles;
    std::map<uint64_t, std::shared_ptr<Physical>> mapped;  // By address.
    std::map<uint64_t, std::vector<Arena>> arenas;         // By reservation.
    std::multimap<uint64_t, uint64_t> imports;             // Addresses by key.
    std::map<uint64_t, Buffer> registered;                 // Host memory, by start.
    std::map<uint64_t, uint64_t> device_addresses;         // Of that.
  };

  std::shared_ptr<Physical>& PhysicalOf(const HostCall& call, uint64_t handle);
  void AssignBacking(const HostCall& call, const Block& view,
                     const std::shared_ptr<Physical>& physical, Range range);
  // Reports the accesses of this process through `mapping` that may still run.
  void EndMapping(const HostCall& call, Mapping& mapping, bool has_alias);

  ReplayContext& context_;
  TaskHistory& history_;
  Allocations& allocations_;
  const Agent& host_;
  std::map<uint32_t, AddressSpace> processes_;
  std::map<uint64_t, std::shared_ptr<Physical>> shared_;  // By key.
  std::map<uint64_t, Exported> exported_;                 // By key.
};

}  // namespace npusan
