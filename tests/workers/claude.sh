#!/usr/bin/env bash
# Stands in for `claude -p`. It keeps each prompt in ~/calls, and then does what ~/script says for
# "$job:$call". Each call adds 100 tokens and a dollar to its session.
# shellcheck disable=SC2317,SC2329 # The script calls these functions.
job=${SIDEWIRE_TASK:-$SIDEWIRE_WORKER}
mkdir -p ~/calls ~/sessions
call=$(($(find ~/calls -name "$job.*" | wc -l) + 1))
{ echo "$*" && cat; } >~/calls/"$job.$call"

session=$job-$call
if [[ ${*: -2:1} == --resume ]]; then
    session=${*: -1}
    [[ -e ~/sessions/$session ]] || { echo "No conversation found with session ID: $session" >&2 && exit 1; }
fi
echo >>~/sessions/"$session"
turns=$(($(wc -l <~/sessions/"$session")))

# Prints the result, with this text and these further fields.
say() {
    jq -cn --arg text "$(printf %b "$1")" --arg session "$session" --argjson turns $turns \
        "{type: \"result\", subtype: \"success\", is_error: false, result: \$text, session_id: \$session,
          total_cost_usd: \$turns, modelUsage: {m: {inputTokens: (\$turns * 100)}}} + {$2}"
}

await() {
    until eval "$1"; do sleep 0.01; done
}

echo "{\"type\":\"system\",\"subtype\":\"init\",\"session_id\":\"$session\"}"
eval "case $job:$call in $(cat ~/script) esac"
