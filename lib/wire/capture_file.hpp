#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "lib/base/bytes.hpp"

struct pcap_dumper;

namespace barehca::wire {

/// A pcap file of ERF records, which is the form in which Wireshark reads InfiniBand.
class CaptureFile {
 public:
  /// Throws Error if the file cannot be made.
  explicit CaptureFile(const std::string& path);

  /// `packet` runs from the LRH through the ICRC; the VCRC is added. `direction` is 0 or 1.
  void write(std::chrono::nanoseconds time, u8 direction, ConstBytes packet);

  /// Makes what was written readable by others. False if some of it could not be written.
  bool flush();

 private:
  std::unique_ptr<pcap_dumper, void (*)(pcap_dumper*)> dumper_;
};

}  // namespace barehca::wire
