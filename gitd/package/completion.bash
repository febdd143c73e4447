# shellcheck shell=bash
# Completion for gitd and git ft. The programs themselves tell what may come next.

# __fasttrunk_complete PROGRAM WORD...
__fasttrunk_complete() {
    mapfile -t COMPREPLY < <(compgen -W "$("${1/#\~/$HOME}" --complete "${@:2}" 2>/dev/null)" -- "${COMP_WORDS[COMP_CWORD]}")
}

_fasttrunk() {
    __fasttrunk_complete "$1" "${COMP_WORDS[@]:1:COMP_CWORD-1}"
}

# Git's completion calls this for `git ft`, and adds no space after a word.
_git_ft() {
    __fasttrunk_complete git-ft "${COMP_WORDS[@]:2:COMP_CWORD-2}"
    COMPREPLY=("${COMPREPLY[@]/%/ }")
}

complete -o default -F _fasttrunk gitd git-ft
