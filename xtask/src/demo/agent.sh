#!/usr/bin/env bash
# Stands in for `claude -p`: it edits the shop as its task says, and prints that client's events.
# Some tasks go wrong at first, in the ways that real agents do.
prompt=$(cat)
turns=$(($(cat ~/"$SIDEWIRE_TASK.turns" 2>/dev/null || echo 0) + 1))
echo $turns >~/"$SIDEWIRE_TASK.turns"
session="\"session_id\":\"demo-$SIDEWIRE_TASK\""

think() {
    echo "{\"type\":\"assistant\",$session,\"message\":{\"content\":[{\"type\":\"text\",\"text\":\"$2\"}]}}"
    sleep "$1"
}

answer() {
    local usage="\"total_cost_usd\":0.$((turns * 21)),\"modelUsage\":{\"demo\":{\"inputTokens\":$((turns * 41000))}}"
    echo "{\"type\":\"result\",\"subtype\":\"success\",\"is_error\":false,$session,$usage,\"result\":\"$1\"}"
}

echo "{\"type\":\"system\",\"subtype\":\"init\",$session}"
case $SIDEWIRE_TASK:$turns in
prices:*)
    think 1 'Adding the price list.'
    printf 'apple 3\npear 4\n' >prices.txt
    ;;
total:1) # Breaks the check.
    think 2 'Adding up the prices.'
    echo 700 >total.txt
    ;;
total:*)
    think 3 'The check wants 7, so I am fixing the units.'
    echo 7 >total.txt
    ;;
search:1 | cart:1) # Both add a line in the same place, so the second to land is in conflict.
    think 2 'Adding my entry to the menu.'
    echo "$SIDEWIRE_TASK" >>menu.txt
    ;;
search:* | cart:*)
    think 3 'Keeping both entries.'
    grep -v '^[<=>|]' menu.txt >menu.new && mv menu.new menu.txt
    ;;
docs:*) # Lies, until it is told that it changed nothing.
    think 3 'Writing the guide.'
    [[ $prompt != *'changed nothing'* ]] || echo 'Pick fruit, then pay.' >guide.md
    ;;
pay:*)
    think 1 'Looking for a payment provider.'
    answer 'Which payment provider should I use?\nSTATUS: blocked'
    exit
    ;;
esac
answer 'All done.\nSTATUS: done'
