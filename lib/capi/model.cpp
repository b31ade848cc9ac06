#include "lib/capi/handles.hpp"

using namespace barehca;
using namespace barehca::capi;

namespace {

Model& model_of(const bhca_model* model) { return *required(model, "model").handle; }

}  // namespace

int bhca_hold_model(const bhca_device* device, bhca_model** model) {
  return guarded([&] {
    auto& result = required(model, "model");
    const Device& handle = required(device, "device").handle;
    if (!handle.model()) fail(std::errc::no_such_device, "{} is not an embedded model", handle.info().name);
    result = new bhca_model{handle.model()};
  });
}

int bhca_release_model(bhca_model* model) { return destroy(model); }

int bhca_model_broken_rules(const bhca_model* model, void (*visit)(void*, const char*), void* context) {
  return guarded([&] {
    required(visit, "visit");
    for (const std::string& line : model_of(model).broken_rules()) visit(context, line.c_str());
  });
}

int bhca_model_advance(bhca_model* model, int64_t duration) {
  return guarded([&] { model_of(model).advance(Timeout{duration}); });
}

int bhca_model_pull_cable(bhca_model* model, uint32_t port) {
  return guarded([&] { model_of(model).pull_cable(narrow<u8>(port, "port")); });
}

int bhca_model_plug_cable(bhca_model* model, uint32_t port) {
  return guarded([&] { model_of(model).plug_cable(narrow<u8>(port, "port")); });
}

int bhca_model_fail_next_command(bhca_model* model, uint32_t opcode, uint8_t status) {
  return guarded([&] { model_of(model).fail_next_command(opcode, status); });
}

int bhca_model_fail_card(bhca_model* model) {
  return guarded([&] { model_of(model).fail_card(); });
}
