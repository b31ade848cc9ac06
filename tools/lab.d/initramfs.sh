#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. Makes the host's files the root, with all changes kept in memory.
set -e
/bin/busybox --install -s /bin
for module in /modules/*.ko; do insmod "$module"; done

share=trans=virtio,version=9p2000.L,msize=512000
mkdir -p /host /memory /root
mount -t 9p -o "$share,ro,cache=loose" host /host
mount -t tmpfs memory /memory
mkdir /memory/changes /memory/work
mount -t overlay -o lowerdir=/host,upperdir=/memory/changes,workdir=/memory/work root /root

mount -t proc proc /root/proc
mount -t sysfs sysfs /root/sys
mount -t devtmpfs devtmpfs /root/dev
mount -t tmpfs -o mode=755 run /root/run
mkdir /root/dev/shm /root/dev/pts /root/dev/hugepages /root/run/job
mount -t tmpfs shm /root/dev/shm
mount -t devpts devpts /root/dev/pts
mount -t hugetlbfs hugetlbfs /root/dev/hugepages
mount -t 9p -o "$share" job /root/run/job
ln -s /proc/self/fd /root/dev/fd
ln -s fd/0 /root/dev/stdin
ln -s fd/1 /root/dev/stdout
ln -s fd/2 /root/dev/stderr

exec switch_root /root /bin/bash /run/job/guest.sh
