#!/usr/bin/env bash
# Usage: isolate.sh SCRATCH CLIENTS PROGRAMS NODE XTASK JOB
#
# The first process of fresh user, mount, PID and network namespaces. It puts the scratch
# directory at /mnt, hides what belongs to the machine's user, and runs the job.
set -euo pipefail
scratch=$1 clients=$2 programs=$3 node=$4 xtask=$5 job=$6

cd "$scratch"
mkdir bin clients programs home tmp signals scripts output
touch bin/node xtask
mount --bind "$clients" clients
mount --bind "$programs" programs
mount --bind "$node" bin/node
mount --bind "$xtask" xtask

# Each of these is covered only now, because what is mounted above may lie below one of them.
mount --rbind "$scratch" /mnt
cd /mnt
mount --bind tmp /tmp
mount --bind home ~root
mount -t tmpfs none /home
mount -t tmpfs none /run

# /mnt/bin is first in PATH, and a broken link would let the search go on to the machine's client.
for client in claude codex opencode mcp-inspector; do
    ln -s "/mnt/clients/node_modules/.bin/$client" bin/
    if [[ ! -x bin/$client ]]; then
        echo "$client is missing from $clients: remove that directory to install it again" >&2
        exit 1
    fi
done
printf '#!/bin/sh\nexec /mnt/xtask live --inside trust-codex-hooks\n' >bin/trust-codex-hooks
chmod +x bin/trust-codex-hooks

ip link set lo up

# Bash stays as process 1, to reap orphans. When it exits, the kernel kills all that is left.
/mnt/xtask live --inside "$job"
exit
