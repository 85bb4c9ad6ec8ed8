// The running program of host_code/server.h.
#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <filesystem>
#include <mutex>

#include "simulator/include/npusan/operator/host_code/wire.h"

namespace npusan::operators {

class HostServer {
 public:
  // Starts `count` of them. No other thread may start a process meanwhile.
  HostServer(const std::filesystem::path& program, size_t count);
  HostServer(const HostServer&) = delete;
  ~HostServer();

  const wire::Description& description() const { return description_; }
  // Thread-safe. A refusal is one line, in the words of the host code.
  wire::Tiling Ask(const wire::Call& call);

 private:
  void Stop();

  wire::Description description_;
  std::vector<pid_t> processes_;
  std::mutex mutex_;
  std::condition_variable is_free_;
  std::vector<int> free_;  // Sockets.
};

// The first errors in what host code has printed, without the logger's own fields.
std::string ErrorsIn(const std::string& output);

}  // namespace npusan::operators
