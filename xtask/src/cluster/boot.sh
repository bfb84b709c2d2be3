#!/usr/bin/env bash
# Makes a fresh set of namespaces look like a machine of its own, and mounts the shared files.
# Arguments: the host's name, the last part of its address, and the mount point.
set -euo pipefail

echo "$1" >/proc/sys/kernel/hostname
mount -t tmpfs tmpfs /tmp
mount -t tmpfs tmpfs /dev/shm

# Namespaces share a kernel, and so the ids by which a program tells one machine from another.
cat /proc/sys/kernel/random/uuid >/tmp/boot_id
mount --bind /tmp/boot_id /proc/sys/kernel/random/boot_id
if [[ -f /etc/machine-id ]]; then
    tr -d - </proc/sys/kernel/random/uuid >/tmp/machine-id
    mount --bind /tmp/machine-id /etc/machine-id
fi

ip link set lo up
ip address add "10.77.0.$2/24" dev eth0
ip link set eth0 up

# The first two are the options that docs/hosts.md asks for.
options=mfsattrcacheto=0,mfsdirentrycacheto=0,mfsnice=0,mfsallowoomkiller
mfsmount "$3" -H 10.77.0.1 -o $options >/tmp/mfsmount.log 2>&1 || { cat /tmp/mfsmount.log >&2 && false; }

# The first write waits until the chunk server has reported its space.
echo "$1" >"$3/$1"
