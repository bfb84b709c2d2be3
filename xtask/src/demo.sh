#!/usr/bin/env bash
# Eight workers, three at a time. One is rate limited once, and succeeds when it is retried. One
# fails, one hangs, and one exits 0 without writing anything.
# shellcheck disable=SC2016 # Each worker's own shell expands its script.

agent='
    sleep 0.4
    case $SIDEWIRE_WORKER:$SIDEWIRE_ATTEMPT in
        api:1) echo "API Error: 429 rate limit"; exit 1 ;;
        auth:*) echo "API Error: 400 prompt is too long"; exit 1 ;;
        db:*) sleep 60 ;;
        docs:*) ;;
        *) echo findings >"$SIDEWIRE_OUTPUT" ;;
    esac
'

swarm-verify map tmp/swarm/demo api auth cache cli db docs search ui -j 3 \
    --path '{name}.md' --timeout 1s --retries 1 --backoff 500ms -- sh -c "$agent"
