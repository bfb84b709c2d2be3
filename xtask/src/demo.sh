#!/usr/bin/env bash
# Eight workers: five do their job, one fails, one only says it did, and one is killed.
# shellcheck disable=SC2016 # Each worker's own shell expands its script.

session=tmp/swarm/demo

worker() {
    # The subshell keeps the news of a killed job off the terminal.
    (swarm-verify run "$session" "$1" --path "$1.md" -- sh -c "sleep $2; $3" "$1.md" &) 2>/dev/null
}

swarm-verify expect "$session" api auth cache cli db docs search ui
worker api 0.3 'echo findings >$0'
worker auth 0.6 'echo "429 rate limit" >&2; exit 1'
worker cache 0.9 'echo findings >$0'
worker cli 1.2 'echo findings >$0'
worker db 1.5 'kill -9 $PPID'
worker docs 1.8 'true'
worker search 2.1 'echo findings >$0'
worker ui 2.4 'echo findings >$0'
swarm-verify wait "$session" --timeout 1m
