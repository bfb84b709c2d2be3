#!/bin/sh
# Written by sidewire init. To take it out, run: sidewire init --undo
program='@PROGRAM@'
forwarders='@FORWARDERS@'
hook=${0##*/}

# Prints the directory in which git would look for hooks without sidewire.
their_hooks() {
    configured=$(git config --path --get-all core.hooksPath | grep -Fxv -e "$forwarders" | tail -n 1)
    printf '%s\n' "${configured:-$(git rev-parse --git-common-dir)/hooks}"
}

if [ -n "$forwarders" ]; then
    theirs=$(their_hooks)/$hook
    if [ -f "$theirs" ] && [ -x "$theirs" ]; then
        [ "$hook" = pre-commit ] || exec "$theirs" "$@"
        "$theirs" "$@" || exit
    fi
fi
[ "$hook" = pre-commit ] || exit 0

# Only a clear no stops the commit. A program that is missing, or that fails, does not.
[ -x "$program" ] || program=sidewire
"$program" files check --staged >&2
[ $? -ne 1 ]
