// The two forms of a device's name. They are parsed and never opened, since one can name a file to write.
#include "lib/base/text.hpp"
#include "lib/model/embedded/options.hpp"
#include "lib/pci/address.hpp"
#include "tests/fuzz/target.hpp"

namespace barehca::fuzz {
namespace {

void parse_address(std::string_view text) {
  const auto address = pci::Address::parse(text);
  if (!address) return;
  require(pci::Address::parse(address->text()) == address, "an address comes back from its own text");
}

void parse_model(std::string_view text) {
  using model::embedded::Options;
  Options options;
  const bool accepted = accepts([&] { options = Options::parse(text); });
  const bool untidy_accepted = accepts([&] { Options::parse(" " + lower_case(text) + "\r\n"); });
  require(accepted == untidy_accepted, "letter case and surrounding space change nothing");
  if (!accepted) return;
  require(options.cable.empty() || !options.on_switch(), "a model is plugged into one thing");
  require(options.capture.find('\0') == std::string::npos, "a path holds no zero byte");
}

void run_device_string(ConstBytes input) {
  parse_address(text_of(input));
  parse_model(text_of(input));
}

std::vector<Input> device_string_seeds() {
  std::vector<Input> inputs{input_of(pci::Address{0x10000, 3, 31, 7}.text()), input_of("3:0.0")};
  for (u8 choice = 0; choice < profile_count(); ++choice) {
    for (const char* options : {"", ",cable=a,stepped,doorbell=memory", ",switch=b,seed=0x1f,capture=c.pcap",
                                ",fabric=d", ",firmware=old,ddr=hidden,port2=ethernet,function=virtual"}) {
      inputs.push_back(input_of(profile_for(choice) + options));
    }
  }
  return inputs;
}

}  // namespace

const Target device_string_target{"device_string", run_device_string, device_string_seeds};

}  // namespace barehca::fuzz
