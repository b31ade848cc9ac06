#pragma once

#include "lib/model/mthca/layout/completions.hpp"
#include "lib/model/mthca/report_ring.hpp"

namespace barehca::model::mthca {

class EventQueue : Immovable {
 public:
  /// What the modes put in different places, or count differently.
  struct Style {
    u32 pd;
    u32 state_offset;  // EqState less this is the code in the context
    bool indices_wrap;
  };

  EventQueue(Hca& hca, u32 number, const Image<Eqc>& context, const Style& style);
  virtual ~EventQueue() = default;

  [[nodiscard]] u32 number() const { return number_; }

  void post(const Image<Eqe>& event);
  void arm();
  void set_consumer(u32 consumer);
  void close(const Command& command);

  /// See Probe.
  void skip(u32 count) {
    producer_ += count;
    consumer_ += count;
  }

 protected:
  [[nodiscard]] u32 size() const { return ring_.size(); }
  [[nodiscard]] u32 consumer() const { return consumer_; }
  [[nodiscard]] u32 waiting() const { return producer_ - consumer_; }

 private:
  virtual void on_interrupt() {}
  void interrupt_if_due();

  Hca& hca_;
  u32 number_;
  Image<Eqc> context_;
  Style style_;
  ReportRing ring_;
  IcmEntry place_;
  EqState state_;
  u32 producer_ = 0;
  u32 consumer_ = 0;
};

/// The EQs, and which of them takes each type of event.
class EventQueues : Immovable {
 public:
  /// A CQ with an EQ number from here up raises no completion events.
  static constexpr u32 max_queues = 64;

  explicit EventQueues(Hca& hca);

  void create(const Command& command);
  void destroy(const Command& command);
  void map(const Command& command);
  void report_leaks() const { table_.report_leaks(); }

  /// Refuses the command if there is none.
  [[nodiscard]] std::shared_ptr<EventQueue> get(u32 number) const;

  /// Reports a write to the register or doorbell of an EQ that does not exist.
  EventQueue* find_for_register(u32 number);

  template <class Visit>
  void for_each(Visit visit) const {
    table_.for_each(visit);
  }

  /// An event of this type, with junk in the words that its poster does not set.
  Image<Eqe> blank(EventType type);

  /// An event that names a QP, CQ or SRQ.
  Image<Eqe> about(EventType type, u32 number);

  /// False if no EQ takes the type.
  bool post(const Image<Eqe>& event);

  /// Posts a little later, by when the object may be gone.
  void post_late(const Image<Eqe>& event);

  void halt() { delivery_.cancel(); }

 private:
  void deliver_late();

  Hca& hca_;
  ObjectTable<EventQueue> table_;
  std::array<std::shared_ptr<EventQueue>, 64> by_type_;
  std::vector<Image<Eqe>> late_;
  Task delivery_;
};

}  // namespace barehca::model::mthca
