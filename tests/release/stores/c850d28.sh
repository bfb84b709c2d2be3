#!/usr/bin/env bash
# shellcheck disable=SC2030,SC2031 # Each agent has a subshell of its own.
# What release c850d28 was asked to do, to make the files in `c850d28/`.
# shellcheck disable=SC2016 # Each worker's own shell expands its script.
set -eu

git init -q -b main
mkdir -p .claude ~/.codex
echo '{"permissions": {"allow": ["Bash(ls)"]}}' >.claude/settings.local.json
echo 'model = "small"' >~/.codex/config.toml
sidewire init --claude --codex

# A sleeping process stands in for each agent's client.
event() {
    echo "{\"hook_event_name\":\"$1\",\"session_id\":\"$CLAUDE_CODE_SESSION_ID\",\"cwd\":\"$PWD\"$2}" |
        sidewire hook event
}
sleep 600 &
ann=$!
trap 'kill $ann' EXIT
(
    export SIDEWIRE_AGENT=ann CLAUDE_PID=$ann CLAUDE_CODE_SESSION_ID=session-ann
    event SessionStart ',"source":"startup"'
    event UserPromptSubmit ',"prompt":"go"'
)
(
    export SIDEWIRE_AGENT=bob CLAUDE_PID=$$ CLAUDE_CODE_SESSION_ID=session-bob
    event SessionStart ',"source":"startup"'
    event Stop ''
    event SessionEnd ',"reason":"exit"'
)

sidewire team join project --as cat
sidewire files reserve 'src/**' --reason 'renaming the parser' --ttl 24h --as cat
sidewire files reserve README.md --shared --ttl 24h --as lead
sidewire files reserve old.txt --as cat
sidewire files release old.txt --as cat

cat >plan.md <<'END'
- [ ] design: Design the API (priority: high)
- [ ] build: Build it (after: design)
- [ ] docs: Document it (after: design)
- [ ] release: Release (after: build, docs)
END
sidewire task import plan.md --as lead
sidewire task work --as worker --attempts 2 --backoff 0 -- sh -c 'case {id} in
    docs) echo "no spell checker" >&2; exit 1 ;;
    *) echo "working on {id}" >&2; echo "{id} is in out/" ;;
esac' || true
sidewire task add 'By hand' --id manual --as lead
sidewire task claim manual --as cat
sidewire task complete manual --result 'see README.md' --as cat
sidewire task add 'Given up' --id dropped --as lead
sidewire task claim dropped --as cat
sidewire task fail dropped --reason 'no compiler' --as cat

sidewire task add 'Held by an agent' --id held --as lead
CLAUDE_PID=$ann CLAUDE_CODE_SESSION_ID=session-ann sidewire task claim held

sidewire inbox send cat 'already read' --as lead
sidewire inbox read --as cat
sidewire inbox send cat 'still unread' --as lead
sidewire inbox ask lead 'Which port?' --as cat --timeout 0 || true
sidewire inbox ask lead 'Which database?' --as cat --timeout 0 || true
question=$(sidewire inbox read --peek --as lead | grep -om1 'q-[0-9a-f]*')
sidewire inbox reply "$question" 8080 --as lead

mkdir in
for name in api auth db; do echo "source of $name" >in/$name.txt; done
swarm-verify map tmp/swarm/review in/*.txt -j 1 --retries 1 --backoff 0 --stdout 'out/{name}.md' \
    --check '! grep -q db "$SIDEWIRE_OUTPUT" || { echo "mentions db" >&2; exit 1; }' \
    -- sh -c 'echo "reading $1" >&2; case $1 in *auth*) exit 2 ;; esac; cat "$1"' sh {} || true
swarm-verify map tmp/swarm/finished one two --stdout 'out/{name}.md' -- echo did {}

sidewire deck add ann --session session-ann

# Last, since the next claim would end that of the dead worker.
sidewire task add 'Cut off' --id killed --as lead
sidewire task work --as worker -- sh -c 'echo started; sleep 0.2; kill -9 $PPID' || true

# Where there is a pre-commit hook already, the commit guard is installed in another way.
git init -q -b main ../hooked
cd ../hooked
printf '#!/bin/sh\necho mine\n' >.git/hooks/pre-commit
chmod +x .git/hooks/pre-commit
sidewire init --claude
