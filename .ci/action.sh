#!/usr/bin/env bash
# The lint step of action.yml. Usage: action.sh PATH-TO-REPLCHECK
set -euo pipefail
arguments=(lint --format github --also "markdown=$GITHUB_STEP_SUMMARY")
if [ -n "${LINT_SARIF:-}" ]; then
	arguments+=(--also "sarif=$LINT_SARIF")
fi
arguments+=(--)
while IFS= read -r path; do
	if [ -n "$path" ]; then arguments+=("$path"); fi
done <<<"${LINT_PATHS:-}"
exec "$1" "${arguments[@]}"
