#include "recorder/collector/signal_relay.h"

#include <atomic>
#include <bit>
#include <cstdint>

namespace npusan::recorder {
namespace {

std::atomic<doorbell::Memory*> collector_bell;
std::atomic<pid_t> program{0};
std::atomic<bool> holds_back{false};
// A bit for each signal.
std::atomic<uint32_t> received{0};
std::atomic<uint32_t> held{0};

void Relay(int number, siginfo_t* info, void*) {
  doorbell::Ring(*collector_bell);
  if (number == SIGPIPE || number == SIGXFSZ || number == SIGCHLD) return;
  const bool is_from_a_process = info->si_code <= 0;
  if (is_from_a_process && !holds_back && program > 0) {
    kill(program, number);
  } else if (is_from_a_process) {
    held |= 1U << number;
  }
  received |= 1U << number;
}

}  // namespace

SignalRelay::SignalRelay(doorbell::Memory& bell) {
  collector_bell = &bell;
  holds_back = false;
  received = held = 0;
  for (const int number : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ, SIGCHLD}) {
    struct sigaction action{};
    action.sa_sigaction = Relay;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(number, nullptr, &before_[number]);
    if (before_[number].sa_handler != SIG_IGN || number == SIGCHLD) {
      sigaction(number, &action, nullptr);
    }
  }
}

SignalRelay::~SignalRelay() {
  for (const auto& [number, action] : before_) sigaction(number, &action, nullptr);
}

void SignalRelay::SetProgram(pid_t child) { program = child; }
void SignalRelay::HoldBack() { holds_back = true; }

std::optional<SignalRelay::Signal> SignalRelay::Take() {
  if (received == 0) return std::nullopt;
  const int number = std::countr_zero(received.load());
  const uint32_t bit = 1U << number;
  received &= ~bit;
  return Signal{number, (held.fetch_and(~bit) & bit) != 0};
}

}  // namespace npusan::recorder
