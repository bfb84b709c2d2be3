#!/usr/bin/env bash
# Starts a MooseFS master and a chunk server on a bridge, with their files in the directory $1.
# It runs in the cluster's own network and PID namespaces, and the servers end with those.
set -euo pipefail
cd "$1"

ip link set lo up
ip link add switch address 02:00:00:00:00:01 type bridge
ip address add 10.77.0.1/24 dev switch
ip link set switch up

mkdir master chunkserver chunks
printf 'MFSM NEW' >master/metadata.mfs
echo '10.77.0.0/24 / rw,alldirs,admin,maproot=0:0' >exports.cfg
touch topology.cfg
# Given a size limit here, the chunk server takes itself to be full, and writes hang.
echo "$PWD/chunks" >disks.cfg

common='WORKING_USER = root
WORKING_GROUP = root
NICE_LEVEL = 0
DISABLE_OOM_KILLER = 0'

cat >master.cfg <<END
$common
DATA_PATH = $PWD/master
EXPORTS_FILENAME = $PWD/exports.cfg
TOPOLOGY_FILENAME = $PWD/topology.cfg
SESSION_SUSTAIN_TIME = 60
END

cat >chunkserver.cfg <<END
$common
DATA_PATH = $PWD/chunkserver
HDD_CONF_FILENAME = $PWD/disks.cfg
MASTER_HOST = 10.77.0.1
MASTER_RECONNECTION_DELAY = 1
END

mfsmaster -c master.cfg start >master.log 2>&1 || { cat master.log >&2 && false; }
mfschunkserver -c chunkserver.cfg start >chunkserver.log 2>&1 || { cat chunkserver.log >&2 && false; }
