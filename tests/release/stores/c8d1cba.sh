#!/usr/bin/env bash
# What release c8d1cba was asked to do, to make the files in `c8d1cba/`.
# shellcheck disable=SC2016 # Each worker's own shell expands its script.
set -eu

interband-write interphase bead s1 id=iv-1 phase=executing --session s1
interband-write build progress job-7 step=link done:=0.9 'note=naïve "quoted" ✓'
sidewire signal emit reserve 'reserved src/*.go' --agent a1
sidewire signal emit message 'tests pass' --agent a2

sidewire sentinel claim clavain-handoff-s1
sidewire throttle clavain-compound-last-s1 --every 5m
sidewire cache get brief.cache --ttl 1h -- echo cached
sidewire mutex acquire sprint-lock-iv-1

swarm=tmp/swarm/audit
swarm-verify expect $swarm api auth db docs late ui
swarm-verify run $swarm api --path api.md -- sh -c 'echo findings >api.md'
swarm-verify run $swarm auth --path auth.md -- sh -c 'echo "429 rate limit" >&2; exit 1' || true
swarm-verify run $swarm db --path db.md -- sh -c 'kill -9 $PPID' || true
swarm-verify run $swarm ui --path ui.md -- false || true
swarm-verify run $swarm ui --path ui.md -- sh -c 'echo retried >ui.md'
echo manual >docs.md
swarm-signal $swarm/.signals/docs --path docs.md --status success --meta model=small --trace-id t1

mkdir -p docs/plans
printf '# Login\n\nSteps follow.\n' >docs/plans/login.md
sidewire phase set iv-2 planned --artifact docs/plans/login.md --reason 'plan written' --session s2
sidewire checkpoint write --bead iv-2 --phase planned --step plan --plan docs/plans/login.md
sidewire checkpoint write --bead iv-2 --phase executing --step schema --decision 'use SQLite'
echo 'Next: run the migration.' | sidewire handoff write --session 0123456789
sidewire inflight write 'agent-1=review the parser' --session s1
sidewire telemetry tests_run suite=unit failed:=0

export OPENCODE_AGENT_ID=lead
sidewire team create shop --description 'The shop'
sidewire team join shop --as ann
sidewire task add 'Design the API' --id design --priority high --description 'REST, versioned'
sidewire task add 'Build it' --id build --after design
sidewire task add 'Document it' --id docs --after design --priority low
sidewire task add 'Release' --id release --after build --after docs
sidewire task claim design --as ann
sidewire task complete design --as ann
sidewire task claim build --as ann
sidewire inbox send ann 'archived'
sidewire inbox read --as ann
sidewire inbox compact --as ann
sidewire inbox send ann 'already read'
sidewire inbox read --as ann
sidewire inbox send ann 'review the release' --type task_assignment
sidewire inbox broadcast 'main is green' --as ci
sidewire team shutdown request --as ann

prompt='{"type":"user","message":{"role":"user","content":"go"}}'
failure='{"type":"assistant","isApiErrorMessage":true}'
sidewire hook install
sidewire deck add lead --dj --session-id 0b6c1f52
for deck in auth billing; do
    echo "$prompt" >$deck.jsonl
    sidewire deck add $deck --transcript $deck.jsonl
done
sidewire deck daemon >daemon.log &
until grep -qs following daemon.log; do sleep 0.01; done
echo "$failure" >>auth.jsonl
until sidewire deck alerts | grep -q auth; do sleep 0.01; done
echo "$failure" >>billing.jsonl
until sidewire deck alerts --peek | grep -q billing; do sleep 0.01; done
kill $!
wait || true
rm daemon.log
