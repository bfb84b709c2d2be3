#!/bin/sh
# Written by sidewire init. To take it out, run: sidewire init --undo
# Put lines of your own after the last one here, where they are kept.
program='@PROGRAM@'
forwarders='@FORWARDERS@'
hook=${0##*/}

# Prints the directory in which git would look for hooks without sidewire.
their_hooks() {
    if configured=$(git config --path --get-all core.hooksPath | grep -Fxv -e "$forwarders"); then
        printf '%s\n' "$configured" | tail -n 1
    else
        printf '%s\n' "$(git rev-parse --git-common-dir)/hooks"
    fi
}

# A hook that asks git where the hooks are must be told its own directory. No other is given the
# setting, which would reach the other repositories that it works in.
run_theirs() {
    if grep -qs -e git-path -e hooksPath "$dir/$hook"; then
        n=${GIT_CONFIG_COUNT:-0}
        env GIT_CONFIG_COUNT=$((n + 1)) "GIT_CONFIG_KEY_$n=core.hooksPath" "GIT_CONFIG_VALUE_$n=$dir" \
            "$dir/$hook" "$@"
    else
        "$dir/$hook" "$@"
    fi
}

if [ -n "$forwarders" ]; then
    dir=$(their_hooks)
    if [ -f "$dir/$hook" ] && [ -x "$dir/$hook" ]; then
        run_theirs "$@" || exit
    fi
fi

# Only a clear no stops the commit. A program that is missing, or that fails, does not.
if [ "$hook" = pre-commit ]; then
    [ -x "$program" ] || program=sidewire
    "$program" files check --staged >&2 || [ $? -ne 1 ] || exit 1
fi
# End of sidewire's part.
