#!/usr/bin/env bash
# Runs crdpatch with the words of $ARGS. A --format among them wins over the one given here.
set -euo pipefail

# xargs honours quotes and expands nothing. It would hide crdpatch's exit code, so it only splits.
words=$(printf '%s\n' "$ARGS" | xargs printf '%s\n') || exit 2
args=()
while IFS= read -r word; do
	args+=("$word")
done <<<"$words"
exec crdpatch --format github "${args[@]}"
