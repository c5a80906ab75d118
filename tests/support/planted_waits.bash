# For the workloads called planted_waits: `load ../support/planted_waits`, after common.

# assert_leads REGEX: the first function of the report's first screen, or the caller that is shown
# below it, matches. The pool and the timer beside it are idle.
assert_leads() {
	local screen table
	screen=$(first_screen "$PSYM" report --names-only)
	table=$(sed -n '/^Hottest.* functions/,/^$/p' <<<"$screen")
	sed -n 3,4p <<<"$table" | grep -Eq "$1" || fail "$1 does not lead: $screen" || return
	table=$("$PSYM" report --names-only --limit 0 | sed -n '/^Idle/,/^$/p')
	assert_contains "$table" heartbeat || return
	grep -Eq ' ([4-9]|[1-9][0-9]) threads ' <<<"$table" || fail "no pool is idle: $table"
}

# assert_on_first_screen TEXT...
assert_on_first_screen() {
	local screen text
	screen=$(first_screen "$PSYM" report --names-only)
	for text; do
		assert_contains "$screen" "$text" || return
	done
}

# assert_lock_at FILE MARK: --locks shows a wait for a lock at the line that ends in MARK.
assert_lock_at() {
	local line
	line=$(grep -n "$2" "$ROOT/tests/workloads/$1" | cut -d: -f1)
	assert_report "any(.locks[] | select(.exclusive).waiters[]; .line == $line and .seconds > 0.3)" \
		--locks || return
	assert_contains "$(psym report --locks)" "at ${1##*/}:$line"
}
