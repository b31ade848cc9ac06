#pragma once

#include "lib/model/mlx4/event_queues.hpp"
#include "lib/model/mlx4/record.hpp"

namespace barehca::model::mlx4 {

class CompletionQueue : Immovable {
 public:
  CompletionQueue(Hca& hca, u32 number, const Command& command);

  [[nodiscard]] u32 number() const { return number_; }
  [[nodiscard]] u32 uar() const { return context_.get(cqc.uar); }

  /// False if the CQ is dead, or dies of this entry.
  [[nodiscard]] bool push(const Image<Cqe>& entry, bool solicited);

  void arm(const Image<CqDoorbell>& doorbell);

  /// Arms as the record says, if no doorbell has said the same.
  void recover_lost_doorbell();

  void modify(const Command& command);
  void query(const Command& command);
  void close(const Command& command);

  /// See Probe.
  void skip(u32 count) {
    producer_ = (producer_ + count) & counter_mask;
    consumer_ = (consumer_ + count) & counter_mask;
    after_last_solicited_.reset();
  }

 private:
  struct Arming {
    ArmCommand command;
    u32 sequence;
  };

  /// False if the record is unusable, which has been reported.
  bool read_consumer();
  [[nodiscard]] u32 outstanding() const { return distance(consumer_, producer_); }
  [[nodiscard]] bool append(const Image<Cqe>& entry);
  [[nodiscard]] std::optional<Image<CqDoorbell>> doorbell_in_record() const;
  void resize(const Image<Cqc>& request);
  void notify();
  void die(u32 status, u32 syndrome);

  Hca& hca_;
  u32 number_;
  Image<Cqc> context_;
  ObjectEntries entries_;
  std::unique_ptr<ReportRing> ring_;
  Record<CqRecord> record_;
  std::shared_ptr<EventQueue> eq_;
  u32 producer_ = 0;
  u32 consumer_ = 0;
  std::optional<u32> after_last_solicited_;
  Image<CqDoorbell> last_doorbell_;
  std::optional<Arming> arming_;
  std::optional<u32> spent_sequence_;  // of the arming that raised the last event
};

}  // namespace barehca::model::mlx4
