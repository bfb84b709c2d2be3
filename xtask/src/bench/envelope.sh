#!/usr/bin/env bash
# What `interband-write interphase bead` does, in bash and jq, with as few processes as will do:
# check the contract, make the envelope, replace the file.
set -euo pipefail
session=$1 id=$2 phase=$3

dir=${INTERBAND_ROOT:-$HOME/.interband}/interphase/bead
[[ -d $dir ]] || mkdir -p "$dir"
temp=$(mktemp "$dir/.interband-tmp.XXXXXX")
jq -nce --arg session "$session" --arg id "$id" --arg phase "$phase" '
    select($id != "" and ($phase | IN("brainstorm", "brainstorm-reviewed", "strategized",
        "planned", "plan-reviewed", "executing", "shipping", "done")))
    | {version: "1.0.0", namespace: "interphase", type: "bead_phase", session_id: $session,
       timestamp: (now | todate), payload: {$id, $phase, ts: (now | floor)}}' >"$temp"
mv -f "$temp" "$dir/${session//[^A-Za-z0-9._-]/_}.json"
