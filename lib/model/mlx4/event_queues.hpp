#pragma once

#include "lib/model/mlx4/layout/completions.hpp"
#include "lib/model/mlx4/layout/contexts.hpp"
#include "lib/model/mlx4/report_ring.hpp"

namespace barehca::model::mlx4 {

class EventQueue : Immovable {
 public:
  EventQueue(Hca& hca, u32 number, const Image<Eqc>& context);

  [[nodiscard]] u32 number() const { return number_; }

  void post(const Image<Eqe>& event);
  void ring(const Image<EqDoorbell>& doorbell);
  void close(const Command& command);

  /// See Probe.
  void skip(u32 count) {
    producer_ = (producer_ + count) & counter_mask;
    consumer_ = (consumer_ + count) & counter_mask;
  }

 private:
  void interrupt_if_due();

  Hca& hca_;
  u32 number_;
  Image<Eqc> context_;
  ObjectEntries entries_;
  ReportRing ring_;
  u32 producer_ = 0;
  u32 consumer_ = 0;
};

/// The EQs, and which of them takes each type of event.
class EventQueues : Immovable {
 public:
  explicit EventQueues(Hca& hca);

  void create(const Command& command);
  void destroy(const Command& command);
  void map(const Command& command);
  void report_leaks() const { table_.report_leaks(); }

  /// Refuses the command if there is none.
  [[nodiscard]] std::shared_ptr<EventQueue> get(u32 number) const { return table_.get(number); }
  [[nodiscard]] EventQueue* find(u32 number) const { return table_.find(number); }

  template <class Visit>
  void for_each(Visit visit) const {
    table_.for_each(visit);
  }

  /// An event of this type, with junk in the words that its poster does not set.
  Image<Eqe> blank(EventType type);

  /// An event that names a QP, CQ or SRQ.
  Image<Eqe> about(EventType type, u32 number) { return blank(type).set(eqe.number, number); }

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

}  // namespace barehca::model::mlx4
