// The other end of a measured queue pair of ours, whichever API drives that.
#pragma once

#include <barehca/barehca.hpp>

#include "tests/cost/harness/case.hpp"

namespace barehca::cost {

/// A stepped model whose doorbells are plain memory. It runs only between regions.
std::string stepped_model(const std::string& profile, const std::string& cable = {});

/// Opens that, and waits for its port if it has no cable.
std::shared_ptr<Device> open_stepped(const std::string& profile, bool vector_code = true,
                                     const std::string& cable = {});

/// Has the card finish all that was posted.
void run_card(const Device& device);

/// Plays the peer, steps the card, and checks the data. Both ends register the same memory.
class FarSide : Immovable {
 public:
  FarSide(std::shared_ptr<Device> device, const Row& row);

  void execute(u32 first, u32 count);
  void verify();

 protected:
  Row row_;
  std::shared_ptr<Device> far_device_;
  std::vector<u8> memory_ = std::vector<u8>(memory_bytes);
  ProtectionDomain far_pd_;
  MemoryRegion far_region_;
  CompletionQueue far_cq_;
  QueuePair far_qp_;

 private:
  void renew_data();
  [[nodiscard]] u32 header_bytes() const { return row_.work == Work::datagram ? grh_bytes : 0; }

  u32 generation_ = 0;
};

}  // namespace barehca::cost
