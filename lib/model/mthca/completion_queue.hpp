#pragma once

#include "lib/model/mthca/event_queues.hpp"

namespace barehca::model::mthca {

/// A CQ's ring, context and arming. How the driver announces its progress is the mode's.
class CompletionQueue : Immovable {
 public:
  virtual ~CompletionQueue() = default;

  [[nodiscard]] u32 number() const { return number_; }
  [[nodiscard]] u32 uar() const { return context_.get(cqc.uar); }

  /// False if the CQ is dead, or dies of this entry.
  [[nodiscard]] bool push(const ReportRing::Slot& entry, bool solicited);

  void resize(const Command& command);
  void query(const Command& command);
  void close(const Command& command);

  /// See Probe.
  void skip(u32 count) { producer_ += count; }

 protected:
  CompletionQueue(Hca& hca, u32 number, const Image<Cqc>& context);

  [[nodiscard]] Hca& hca() const { return hca_; }
  [[nodiscard]] const ReportRing& ring() const { return ring_; }
  [[nodiscard]] u32 producer() const { return producer_; }
  [[nodiscard]] u32 consumer() const { return producer_ - waiting_; }
  [[nodiscard]] u32 waiting() const { return waiting_; }
  void consume(u32 entries) { waiting_ -= entries; }

  /// Raises the event at once if a fitting entry is among the newest `unseen`.
  void request_event(bool solicited_only, u32 unseen);

 private:
  enum class Arming : u8 { none, solicited, any };

  /// False if the consumer index cannot be had, which has been reported.
  virtual bool refresh_consumer() = 0;

  /// The producer or consumer index as the card keeps it, from a free-running count.
  [[nodiscard]] virtual u32 index_of(u32 count) const = 0;
  virtual void on_event(EventQueue* queue) = 0;
  virtual void on_error(const Image<Eqe>& event) = 0;
  virtual void on_resize() {}

  void notify();
  void die(u32 status, u32 syndrome);

  Hca& hca_;
  u32 number_;
  Image<Cqc> context_;
  ReportRing ring_;
  std::shared_ptr<EventQueue> eq_;
  IcmEntry place_;
  u32 producer_ = 0;
  u32 waiting_ = 0;
  std::optional<u64> since_solicited_;  // entries written after the last solicited one
  Arming arming_ = Arming::none;
};

}  // namespace barehca::model::mthca
