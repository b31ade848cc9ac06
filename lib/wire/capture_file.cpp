#include "lib/wire/capture_file.hpp"

#include <pcap/pcap.h>

#include <cerrno>
#include <cstdio>

#include "lib/base/fail.hpp"
#include "lib/wire/crc.hpp"
#include "lib/wire/packet.hpp"

namespace barehca::wire {
namespace {

constexpr u32 erf_header_size = 16;
constexpr u8 erf_infiniband = 21;
constexpr u8 erf_varying_length = 0x04;
constexpr u32 max_record_size = erf_header_size + max_packet_size + vcrc_size;
constexpr u64 nanoseconds_per_second = 1'000'000'000;

[[noreturn]] void refuse(const std::string& path) {
  const auto cause = static_cast<std::errc>(errno);
  fail(cause, "cannot write the capture file {}: {}; name a file in a folder that you can write to",
       printable(path), std::make_error_code(cause).message());
}

pcap_dumper* open_dumper(const std::string& path) {
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> format{pcap_open_dead(DLT_ERF, max_record_size),
                                                          pcap_close};
  // Opened here because libpcap takes "-" for standard output, and lets children inherit the descriptor.
  std::FILE* const file = format ? std::fopen(path.c_str(), "wbe") : nullptr;
  pcap_dumper* const dumper = file != nullptr ? pcap_dump_fopen(format.get(), file) : nullptr;
  if (dumper == nullptr) refuse(path);
  return dumper;
}

}  // namespace

CaptureFile::CaptureFile(const std::string& path) : dumper_{open_dumper(path), pcap_dump_close} {
  if (!flush()) refuse(path);
}

void CaptureFile::write(std::chrono::nanoseconds time, u8 direction, ConstBytes packet) {
  packet = packet.first(std::min<std::size_t>(packet.size(), max_packet_size));
  const u64 seconds = static_cast<u64>(time.count()) / nanoseconds_per_second;
  const u64 nanoseconds = static_cast<u64>(time.count()) % nanoseconds_per_second;
  const auto wire_length = static_cast<u16>(packet.size() + vcrc_size);
  const auto record_length = static_cast<u16>(erf_header_size + wire_length);

  std::array<u8, max_record_size> record{};
  store<u64>(record.data(), seconds << 32 | (nanoseconds << 32) / nanoseconds_per_second);
  record[8] = erf_infiniband;
  record[9] = erf_varying_length | (direction & 1);
  store_be<u16>(&record[10], record_length);
  store_be<u16>(&record[14], wire_length);
  std::copy(packet.begin(), packet.end(), &record[erf_header_size]);
  store(&record[erf_header_size + packet.size()], vcrc_of(packet));

  const pcap_pkthdr header{
      .ts = {static_cast<time_t>(seconds), static_cast<suseconds_t>(nanoseconds / 1000)},
      .caplen = record_length,
      .len = record_length,
  };
  pcap_dump(reinterpret_cast<u_char*>(dumper_.get()), &header, record.data());
}

bool CaptureFile::flush() {
  return pcap_dump_flush(dumper_.get()) == 0 && std::ferror(pcap_dump_file(dumper_.get())) == 0;
}

}  // namespace barehca::wire
