#!/bin/bash
# In the guest: has an idle InfiniHost answer QUERY_FW into a mailbox that the IOMMU does not map.
set -eu

card=/sys/bus/pci/devices/$LAB_CARD0
echo on >"$card/power/control"
setpci -s "$LAB_CARD0" COMMAND=6 # memory decoding and bus mastering
read -r registers _ <"$card/resource"

# The command register's seven words, byte-swapped: the mailbox is at 0x12345000, the last word says "go".
readonly words=(0 0 0 0 0x00503412 0 0x04008000) go=0x8000
for i in "${!words[@]}"; do
  address=$((registers + 0x80680 + 4 * i))
  busybox devmem "$address" 32 "${words[i]}"
done
while (($(busybox devmem "$address" 32) & go)); do sleep 0.1; done
