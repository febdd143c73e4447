#!/bin/bash
# Serves a small demo repository on loopback until Ctrl-C. Its data stays in BUILD/demo from one run to the next.
set -euo pipefail

build=$(realpath "${1:?usage: gitd/demo.sh BUILD [PORT]}")
port=${2:-8417}
demo=$build/demo
data=$demo/data

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

stop_server() {
    kill "$server" 2>/dev/null || true
    wait "$server" || true
}

start_server() {
    # Left by a server that was killed, the file would pass for a sign that this one is ready.
    touch "$demo/started"
    "$build/bin/gitd" serve --data "$data" --http "127.0.0.1:$port" --ssh 127.0.0.1:0 >>"$demo/log" 2>&1 &
    server=$!
    trap stop_server EXIT
    trap 'exit 0' INT TERM
    until [[ $data/endpoints.json -nt $demo/started ]]; do
        kill -0 "$server" 2>/dev/null || fail "The server did not start. The end of $demo/log:" "$(tail -n 3 "$demo/log")"
        sleep 0.05
    done
    address=$(sed -n 's|.*"http://\([^"]*\)".*|\1|p' "$data/endpoints.json")
}

# api PATH [BODY]. The token goes through a pipe, so that no process list shows it.
api() {
    curl --silent --show-error --fail --noproxy 127.0.0.1 ${2:+--json "$2"} \
        --header @<(echo "Authorization: Bearer $(<"$data/owner.token")") "http://$address/api/v1/$1"
}

import_history() (
    rm -rf "$demo/seed"
    mkdir -p "$demo/seed/src"
    cd "$demo/seed"
    printf '# Demo\n\nA service that allows bursts of 10 requests.\n' >README.md
    printf 'export const burst = 10\n' >src/rate.ts
    printf 'count = 0\n' >counter.txt
    printf -- '- Start the demo\n' >CHANGES
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 no_proxy=127.0.0.1
    git init --quiet --initial-branch=main
    git add .
    git -c user.name=owner -c user.email=owner@localhost commit --quiet --message "Start the demo"
    # shellcheck disable=SC2016  # Git's own shell expands it.
    TOKEN=$(<"$data/owner.token") git -c credential.helper='!f() { echo "password=$TOKEN"; }; f' \
        push --quiet "http://owner@$address/demo.git" main
    rm -rf "$demo/seed"
)

# Each step checks for itself, so a run that was interrupted is finished by the next.
prepare_repository() {
    api repos/demo >/dev/null 2>&1 || api repos '{"name": "demo"}' >/dev/null
    api repos/demo/status | grep -Eq '"trunk": *"[0-9a-f]{40}"' || import_history
    local answer
    if ! api users/agent-1 >/dev/null 2>&1; then
        answer=$(api users '{"name": "agent-1", "role": "agent"}')
    elif [[ ! -s $data/agent-1.token ]]; then
        answer=$(api users/agent-1/tokens '{}')
    else
        return 0
    fi
    (umask 077 && sed -n 's/.*"token": *"\([^"]*\)".*/\1/p' <<<"$answer" >"$data/agent-1.token")
}

print_commands() {
    cat <<TEXT

FastTrunk is serving at http://$address. Paste this into another terminal to land a change:

    git clone -c 'remote.origin.fetch=+refs/notes/firetrident*:refs/notes/firetrident*' \\
        -c 'notes.displayRef=refs/notes/firetrident*' \\
        -c gpg.ssh.allowedSignersFile=$(printf %q "$demo/allowed_signers") \\
        -c user.name=agent-1 -c user.email=agent-1@localhost \\
        http://agent-1:$(<"$data/agent-1.token")@$address/demo.git "\$(mktemp -d)" && cd "\$_"
    echo "- Try FastTrunk" >> CHANGES && git commit -am "Try FastTrunk"
    git push origin HEAD:refs/for/main

A change that relied on the old CHANGES now comes back as a stale read:

    git reset --hard HEAD~ && wc -l CHANGES > summary.txt && git add . && git commit -m "Count the changes"
    git push -o read=CHANGES origin HEAD:refs/for/main

See the landing's note, and check its signature:

    git fetch && git log --notes -1 origin/main && git verify-commit origin/main

The log is $demo/log. Ctrl-C stops the server.
TEXT
}

if ! [[ $port =~ ^[0-9]{1,5}$ ]] || ((10#$port > 65535)); then
    fail "PORT must be a number from 0 to 65535, not '$port'."
fi
if ((10#$port != 0)) && (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then
    fail "Port $port is taken, perhaps by an earlier 'make run'." "Stop that program, or pick a free port: make run PORT=0"
fi
mkdir -p "$demo"
start_server
prepare_repository
curl --silent --show-error --fail --noproxy 127.0.0.1 --output "$demo/allowed_signers" \
    "http://$address/.well-known/firetrident-allowed-signers"
print_commands
wait "$server" || fail "The server stopped. The end of $demo/log:" "$(tail -n 3 "$demo/log")"
