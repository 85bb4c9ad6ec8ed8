// What replay tells the checkers about the host's calls. Standard types only, because plug-ins
// include this.
//
// Every call of the trace, known or not and failed or not, gives a Called event, in the order in
// which the calls began. The other events say what replay made of a call, and only a call that had
// an effect has any. So a checker needs no model of the runtime:
//
//   void OnHostEvent(const HostEvent& event) override {
//     if (const auto* block = event.As<HostEvent::Allocated>()) total_ += block->bytes;
//     if (event.As<HostEvent::Called>() && event.call.status() != 0) Note(event.call.site->name());
//   }
//
// Addresses are those of the calling process. Devices go by the machine's numbers.
#pragma once

#include <string>
#include <variant>

#include "analyzer/event.h"
#include "common/trace/host_call.h"

namespace npusan {

// Valid only during the call that gets it.
struct HostEvent {
  // The domain of the regions that __sanitizer_report_malloc makes.
  static constexpr uint64_t kReportedDomain = UINT64_MAX - 1;

  struct Called {};
  // The call gives a task to a stream. The events that describe the task follow.
  struct Submitted {
    const StreamState* stream;  // Tells streams apart, as handles are used again.
    uint64_t handle;            // 0 for a default stream.
    uint32_t device;
    uint32_t graph;  // Unless this is 0, the graph with this number stores the task.
  };
  struct Launched {
    std::string_view kernel;
    std::span<const Argument> arguments;
    uint32_t number;     // As in Launch. It is 0 if a graph stores the launch.
    bool reaches_peers;  // Through an HCCL context, and so beyond its arguments.
  };
  // One copy of the call, or its fill.
  struct Copied {
    Box target;
    std::optional<Box> source;
  };
  struct GraphExecuted {
    uint32_t graph;  // 0 if the trace does not hold its tasks.
  };
  // A record of an event or a notify.
  struct Recorded {};
  // An edge of the order: the call's wait has ended, and what follows it comes after another call's
  // task. A wait that has nothing to wait for, or that never ends, gives no such event. A wait in a
  // graph gives one at each execution.
  struct Waited {
    uint32_t after;  // The index of that call.
    // Set if the host waited for all of this stream, and not for a record or a value.
    const StreamState* stream = nullptr;
  };
  // This comes when the call returns.
  struct Allocated {
    Buffer::Kind kind;
    uint64_t address;
    uint64_t bytes;
    uint32_t device = 0;
    bool is_physical = false;  // Then `address` is its handle.
    // These three describe a region. One that is not pooled only marks bytes, which outlive it.
    uint64_t domain = 0;
    std::string_view domain_name;
    bool is_pooled = false;
  };
  struct Freed {
    Buffer::Kind kind;
    uint64_t address;
    bool is_physical = false;
    uint64_t domain = 0;
  };
  // The block that holds the address is a pool.
  struct HeapRegistered {
    uint64_t address;
  };
  // The regions that the domain has in this range end, though nobody gave them back.
  struct HeapUnregistered {
    uint64_t domain;
    Range range;
  };
  // The last reset of a device takes the process's memory on it.
  struct DeviceClosed {
    uint32_t device;
  };
  // The range shows physical memory, or memory that was exported, from `offset` on.
  struct Mapped {
    Range range;
    uint32_t memory;  // Equal for the same memory, in all processes.
    uint64_t offset = 0;
    std::optional<uint64_t> physical;  // Its handle.
  };
  struct Unmapped {
    uint64_t address;
  };
  // Other processes may reach the memory that has this number in Mapped.
  struct Shared {
    uint32_t memory;
  };
  // An mstx mark.
  struct Marked {
    std::string_view message;
  };

  using What = std::variant<Called, Submitted, Launched, Copied, GraphExecuted, Recorded, Waited,
                            Allocated, Freed, HeapRegistered, HeapUnregistered, DeviceClosed,
                            Mapped, Unmapped, Shared, Marked>;

  // Null for an event of another type.
  template <typename Type>
  const Type* As() const {
    return std::get_if<Type>(&what);
  }

  // Calls the handler that takes this type of event, if there is one.
  template <typename... Handlers>
  void Match(const Handlers&... handlers) const {
    (Try(handlers, &Handlers::operator()), ...);
  }
  // The string that an argument of the type Text stands for.
  std::string_view Text(uint64_t id) const {
    return id < texts.size() ? texts[id] : std::string_view();
  }

  const HostCall& call;
  const What& what;
  std::span<const std::string> texts;

 private:
  template <typename Handler, typename Type>
  void Try(const Handler& handler, void (Handler::*)(const Type&) const) const {
    if (const Type* event = As<Type>()) handler(*event);
  }
};

}  // namespace npusan
