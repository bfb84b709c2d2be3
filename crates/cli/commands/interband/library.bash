# shellcheck shell=bash
#
# The interband_* functions, on top of sidewire. Hooks source the file that $INTERBAND_LIB names.
# Each function returns 0 or 1. The program is $SIDEWIRE_BIN, else the one that printed this file,
# else the one on PATH.

_interband_printed_by=''

# A subshell, so that settings the caller did not export apply without leaking.
_interband() (
    program=${SIDEWIRE_BIN:-$_interband_printed_by}
    [[ -n ${SIDEWIRE_BIN:-} || -x $program ]] || program=sidewire
    for name in ${!INTERBAND_@}; do
        export "${name?}"
    done
    unset SIDEWIRE_FAIL_OPEN CLAUDE_SESSION_ID CLAUDE_CODE_SESSION_ID CODEX_THREAD_ID OPENCODE_SESSION_ID
    exec "$program" interband "$@"
)

interband_root() {
    _interband path || return 1
}

interband_protocol_version() {
    printf '%s\n' "${INTERBAND_PROTOCOL_VERSION:-1.0.0}"
}

# RAW
interband_safe_key() {
    local path
    path=$(INTERBAND_ROOT=/ interband_path n c "${1:-default}") || return 1
    path=${path##*/}
    printf '%s\n' "${path%.json}"
}

# NAMESPACE CHANNEL KEY
interband_path() {
    [[ -n ${1:-} && -n ${2:-} && -n ${3:-} ]] || return 1
    # Here a brace is one more unsafe character, not the start of {session}.
    _interband path -- "$1" "$2" "${3//\{/_}" || return 1
}

# NAMESPACE CHANNEL
interband_channel_dir() {
    [[ -n ${1:-} && -n ${2:-} ]] || return 1
    _interband path -- "$1" "$2" || return 1
}

# FILE NAMESPACE TYPE SESSION PAYLOAD
interband_write() {
    _interband write --file="${1:-}" --namespace="${2:-}" --type="${3:-}" --session="${4:-}" \
        <<<"${5:-}" || return 1
}

# FILE
interband_read_payload() {
    _interband show --file="${1:-}" || return 1
}

# FILE
interband_read_envelope() {
    _interband show --envelope --file="${1:-}" || return 1
}

# NAMESPACE TYPE PAYLOAD
interband_validate_payload() {
    _interband write --dry-run --file=unused --namespace="${1:-}" --type="${2:-}" \
        <<<"${3:-}" 2>/dev/null || return 1
}

# FILE
interband_validate_envelope_file() {
    interband_read_envelope "${1:-}" >/dev/null 2>&1
}

# NAMESPACE CHANNEL
interband_retention_secs() {
    local kept
    kept=$(_interband retention -- "${1:-}" "${2:-}") || return 1
    printf '%s\n' "${kept%% *}"
}

# NAMESPACE CHANNEL
interband_max_files() {
    local kept
    kept=$(_interband retention -- "${1:-}" "${2:-}") || return 1
    kept=${kept% files}
    printf '%s\n' "${kept##* }"
}

# NAMESPACE CHANNEL
interband_default_retention_secs() (
    for name in ${!INTERBAND_RETENTION_@}; do
        unset "$name"
    done
    interband_retention_secs "$@"
)

# NAMESPACE CHANNEL
interband_default_max_files() (
    for name in ${!INTERBAND_MAX_FILES@}; do
        unset "$name"
    done
    interband_max_files "$@"
)

# NAMESPACE CHANNEL
interband_prune_channel() {
    _interband prune -- "${1:-}" "${2:-}" >/dev/null 2>&1 || true
}
