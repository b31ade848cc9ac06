// Finds the card, which is the libibverbs drop-in's too, and the port that a program means.
#pragma once

#include <barehca/device.hpp>
#include <functional>
#include <string>

namespace barehca::umad {

/// Its name, or an empty string if it cannot be opened.
std::string card_name();

/// A null `name` is any card. Throws ENODEV if there is none such.
/// The first time, it waits for the ports to come up, since the card has only just been reset.
void with_card(const char* name, const std::function<void(Device&)>& action);

/// Port 0 is the first that is active, or else has a link, or else exists. Throws `error` if there is no
/// such.
std::uint8_t chosen_port(const Device& device, int number, int error);

}  // namespace barehca::umad
