# Completion for aj-gateway(1). Commands and flags come from the program's own --help.
# shellcheck shell=bash

_aj_gateway() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 help commands usage word command=

    COMPREPLY=()
    help=$("$program" --help 2>/dev/null) || return
    commands=$(grep -oE '^  [a-z][a-z-]*' <<<"$help" | tr -d ' ')
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if grep -qxF -e "$word" <<<"$commands"; then
            command=$word
            break
        fi
    done
    # The command's own line, and those of the flags that every command takes.
    usage=$(grep -E "^  ${command:-COMMAND}( |$)|^  (-., | {4})--" <<<"$help")

    if [[ $previous == -c || $usage == *"$previous FILE"* || $usage == *"$previous DIR"* ]]; then
        compopt -o default
    elif [[ $previous == --* && $usage == *"$previous "[A-Z]* ]]; then
        return
    elif [[ $current == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$(grep -oE -e '--[a-z-]+' <<<"$usage")" -- "$current")
    elif [[ -z $command ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
    elif [[ $usage == *SOURCE* || $usage == *PATH* ]]; then
        compopt -o default
    fi
}

complete -F _aj_gateway aj-gateway
