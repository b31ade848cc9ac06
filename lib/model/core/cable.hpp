#pragma once

#include <memory>
#include <string>

#include "lib/model/core/link.hpp"
#include "lib/model/core/world.hpp"

namespace barehca::wire {
class CaptureFile;
}

namespace barehca::model {

/// The chance, for each packet, that a cable mistreats it. Drawn from the world's seed.
struct Impairments {
  double loss = 0;
  double duplication = 0;
  double reordering = 0;
  double corruption = 0;
  double delay = 0;  // by any time up to `longest_delay`, while later packets pass
  Duration longest_delay = std::chrono::milliseconds{1};
  bool spare_management = true;  // leave packets for QP0 and QP1 alone, so that ports still come up
  bool spare_data = false;       // leave all others alone
};

/// Joins two ports, which must outlive it. It starts plugged in.
class Cable : Immovable {
 public:
  static constexpr Duration training_time = std::chrono::milliseconds{5};

  Cable(World& world, LinkEnd& first, LinkEnd& second);
  ~Cable();

  void plug();
  void unplug();
  [[nodiscard]] bool trained() const { return trained_; }

  void impair(const Impairments& impairments) { impairments_ = impairments; }

  /// Writes every packet from now on, as sent, to a file that Wireshark opens. Cables may share a file.
  void capture(std::shared_ptr<wire::CaptureFile> file) { capture_ = std::move(file); }

  /// Throws if the file cannot be made.
  void capture(const std::string& path);

  /// Packets sent into the cable, in both directions.
  [[nodiscard]] u64 packets() const { return packets_; }

 private:
  class Lane;
  void retrain();
  void finish_training();

  World& world_;
  std::array<std::unique_ptr<Lane>, 2> lanes_;
  Task training_;
  Impairments impairments_;
  std::shared_ptr<wire::CaptureFile> capture_;
  u64 packets_ = 0;
  bool plugged_ = false;
  bool trained_ = false;
};

}  // namespace barehca::model
