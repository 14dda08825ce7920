#!/bin/sh
# Two agents share one project's memory, and one of them is about to act on an old price.
set -eu

project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"
git init --quiet

story() { printf '\n== %s\n' "$1"; }

# as AGENT EXPECTED-EXIT-CODE ARGUMENTS...: run trueup, and keep the context that it ends with.
as() {
    agent=$1 expected=$2
    shift 2
    printf '\n%s$ trueup' "$agent"
    for word in "$@"; do
        case $word in *' '*) printf " '%s'" "$word" ;; *) printf ' %s' "$word" ;; esac
    done
    status=0
    reply=$(TRUEUP_AGENT=$agent trueup "$@") || status=$?
    printf '\n%s\n' "$reply"
    [ "$status" = "$expected" ] || { echo "Exit code $status, not $expected." >&2; exit 1; }
    context=$(printf '%s\n' "$reply" | sed -n 's/^context: //p')
}

story "Set up, and bring in the notes that the project already has"
cat > notes.md <<'NOTES'
## Stack
- Orders are stored in PostgreSQL 16

## In progress
- [ ] Add annual billing to the checkout
NOTES
as setup 0 init --client claude
as setup 0 import notes.md
as billing 0 remember finance/pricing 'Pro is $20 a month' --source docs/pricing.md
billing=$context

story "The marketing agent starts its task, and is told the price"
as marketing 0 brief 'write a campaign for Pro'
marketing=$context

story "Meanwhile, the billing agent raises it"
as billing 0 remember finance/pricing 'Pro is $25 a month' --source docs/pricing.md \
    --context "$billing"

story "Marketing writes under another key, without citing the price, and is refused"
as marketing 3 remember marketing/spring 'Half off: Pro for $10' --source brief.md \
    --context "$marketing"

story "It has now seen the new price, so its retry lands"
as marketing 0 remember marketing/spring 'Half off: Pro for $12.50' --source brief.md \
    --based-on finance/pricing --context "$context"

story "Every page is computed from the log"
printf '\n$ cat MEMORY.md\n'
cat MEMORY.md
as anyone 0 log finance/pricing
as anyone 0 verify
