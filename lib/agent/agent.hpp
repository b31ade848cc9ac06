#pragma once

#include <atomic>
#include <deque>

#include "lib/agent/mad_queue.hpp"
#include "lib/agent/port_monitor.hpp"
#include "lib/agent/transactions.hpp"

namespace barehca::agent {

/// Opens a card's ports and serves their QP0 and QP1. The card does not answer a subnet manager by
/// itself: each request has to be handed to the firmware, and its answer sent back, by the host.
class Agent final : public MadService, Immovable {
 public:
  static constexpr std::size_t max_description = mad::smp_data_size - 1;

  /// An empty `description` leaves the firmware's.
  Agent(provider::Adapter& adapter, memory::DmaSpace& dma, std::string description,
        const PortMonitor::Listener& listener);

  /// Handles what has arrived and what is due, and returns when more will be due. One thread at a time.
  Instant progress(Instant now);

  /// When what was sent since progress() needs it again.
  [[nodiscard]] Instant next_timeout() const { return local_.empty() ? transactions_.next_due() : now_; }

  /// Requests count their time from the last call of this or of progress().
  void set_time(Instant now) { now_ = now; }

  /// `handler` is offered, ahead of those given to serve(), every packet that is neither for the firmware nor
  /// the response to a request(). It returns false to pass one on.
  void tap(Handler handler) { tap_ = std::move(handler); }

  /// send(), for a packet whose directed route has yet to take its first hop. False if it cannot start here.
  [[nodiscard]] bool launch(Mad packet, const Route& route);

  [[nodiscard]] PortStatus status(u8 port) const override { return monitors_.at(port - 1U).status(); }
  [[nodiscard]] u16 pkey(u8 port, u32 index) const override { return monitors_.at(port - 1U).pkey(index); }
  void set_capability(u8 port, u32 bit, bool on) override { monitor(port).set_capability(bit, on); }
  void count_dropped() override { ++dropped_; }
  void serve(mad::Class management_class, Handler handler) override;
  void send(const Mad& packet, const Route& route) override;
  void request(Mad packet, const Route& route, Patience patience, Answer answer) override;

  // The rest is safe from any thread.

  PortMonitor& monitor(u8 port) { return monitors_.at(port - 1U); }
  [[nodiscard]] u32 cq_number() const { return resources_.cq->number(); }
  void note_cq_woken() { armed_ = false; }
  void note_port_event(const Event& event);

  /// Packets that were malformed, that nobody wanted, or that there was no room to send.
  [[nodiscard]] u64 dropped() const { return dropped_; }

 private:
  class OpenPort : Immovable {
   public:
    OpenPort(provider::Adapter& adapter, u8 port) : adapter_{adapter}, port_{port} {
      adapter.open_port(port);
    }
    ~OpenPort() { adapter_.close_port(port_); }

   private:
    provider::Adapter& adapter_;
    u8 port_;
  };

  Agent(provider::Adapter& adapter, memory::DmaSpace& dma, const DeviceInfo& info, std::string description,
        const PortMonitor::Listener& listener);

  bool drain_completions();
  void keep_local(const Mad& packet, u8 port);
  void drain_local();
  void complete(const Completion& completion);
  bool dispatch(Arrival& arrival, bool on_qp0);
  bool relay(const Arrival& arrival);
  bool forward_trap(const Arrival& arrival);
  bool offer_to_tap(const Arrival& arrival) const;
  bool offer_to_manager(const Arrival& arrival);
  void reply(Mad response, const Arrival& arrival);
  std::optional<Mad> ask_firmware(u8 port, const Mad& request, const provider::MadSource* source);

  provider::Adapter& adapter_;
  const std::string description_;
  QueueResources resources_;
  std::deque<PortMonitor> monitors_;
  std::deque<MadQueue> queues_;  // each port's QP0, then its QP1
  std::deque<OpenPort> open_ports_;
  Transactions transactions_;
  std::map<mad::Class, Handler> handlers_;
  Handler tap_;
  std::deque<Arrival> local_;
  Instant now_{};
  std::atomic<bool> armed_ = false;
  std::atomic<u64> dropped_ = 0;
};

}  // namespace barehca::agent
