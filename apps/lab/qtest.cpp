#include "apps/lab/qtest.hpp"

#include <sys/socket.h>

#include <array>

#include "lib/base/fail.hpp"

namespace barehca::lab {
namespace {

constexpr std::string_view success = "OK";

}  // namespace

void Qtest::write32(u64 address, u32 value) { send(fmt::format("writel {:#x} {:#x}\n", address, value)); }

void Qtest::set_interrupt_line(u32 line, bool level) {
  send(fmt::format("set_irq_in /machine/q35/ioapic unnamed-gpio-in {} {:d}\n", line, level));
}

u64 Qtest::read64(u64 address) {
  send(fmt::format("readq {:#x}\n", address));
  do {
    if (!take_answers()) return 0;
  } while (unanswered_ > 0);
  return std::stoull(last_answer_.substr(success.size()), nullptr, 16);
}

bool Qtest::take_answers() {
  std::array<char, 4096> buffer;
  const ssize_t count = ::read(socket_.get(), buffer.data(), buffer.size());
  if (count <= 0) return false;
  received_.append(buffer.data(), static_cast<std::size_t>(count));

  for (auto end = received_.find('\n'); end != std::string::npos; end = received_.find('\n')) {
    last_answer_ = received_.substr(0, end);
    received_.erase(0, end + 1);
    --unanswered_;
    if (!last_answer_.starts_with(success)) {
      fail(std::errc::protocol_error, "QEMU answered '{}'; use QEMU 7.2", printable(last_answer_));
    }
  }
  return true;
}

void Qtest::send(const std::string& line) {
  if (::send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL) > 0) ++unanswered_;
}

}  // namespace barehca::lab
