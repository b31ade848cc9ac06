#pragma once

#include "drivers/common/objects/queue_pair.hpp"
#include "drivers/mlx4/hca.hpp"

namespace barehca::mlx4 {

class Qp final : public common::Qp {
 public:
  Qp(Hca& hca, const provider::QpSpec& spec);
  ~Qp() override { stop(); }

 private:
  void format_rings() noexcept override;
  void put_packet(const provider::RawPacket& packet) noexcept override;
  void run_transition(common::Command command, const QpAttributes& attributes,
                      const QpChange& change) override;
  QpAttributes run_query(common::Command command, const QpAttributes& known) override;
  [[nodiscard]] Image<layout::QpPath> encode(const AlternatePath& path) const;

  const Hca& hca_;
  common::IcmTable::Hold context_, auxiliary_context_, alternate_context_, read_buffers_, cmpt_;
  RecordPool::Record record_;
  RingMemory memory_;
};

}  // namespace barehca::mlx4
