#!/usr/bin/env bats
# Which lock, who held it, and which threads were merely idle. The workload times its own waits.
#
# Core test

load ../support/common

record_locks() {
	as_user "$@" env "LD_PRELOAD=$LIBPSAMP" PSAMP_EVENT=wall "$WORKLOADS/locks" >times.json
}

# lock_field KIND FILTER [ARG]...
lock_field() {
	report_field "first(.locks[] | select(.kind == \"$1\")) | $2" --locks "${@:3}"
}

# held_in FUNCTION: the seconds for which the mutex's holder was seen below it.
held_in() {
	lock_field mutex "[.holders[] | select(any(.frames[]; . == \"$1\")).seconds] | add // 0"
}

@test "waits are grouped by lock, with its variable, time and stacks, on both engines" {
	for launcher in env deny_perf; do
		record_locks "$launcher"
		assert_equal "$(lock_field mutex '"\(.variable) \(.module) \(.threads)"')" "ledger_lock locks 1"
		assert_near "$(lock_field mutex .seconds)" "$(jq .ledger times.json)" 20
		assert_equal "$(lock_field mutex '.waiters[0].frames | contains(["deposit"])')" true
		assert_equal "$(lock_field rwlock '[.variable, .holders, .pid > 0] | tojson')" '[null,[],true]'
		assert_equal "$(lock_field condition '"\(.variable) \(.threads)"')" "has_work 6"
	done
	assert_contains "$(psym report --locks)" 'mutex ledger_lock in locks'
}

@test "a holder is shown running and blocked, and never after it has let go" {
	record_locks env
	assert_between "$(held_in audit)" 0.25 0.5
	assert_between "$(held_in flush)" 0.25 "$(jq .ledger times.json) - 0.3"
	assert_equal "$(held_in tidy_up)" 0
	assert_equal "$(lock_field mutex '.held_seconds > 0.5' --focus deposit)" true
}

@test "locks keep their names in a pack" {
	record_locks env
	psym pack -o locks.pack
	assert_contains "$(psym report --locks locks.pack)" 'mutex ledger_lock in locks'
	assert_equal "$(psym report --locks locks.pack | grep -A 9 ^Locks)" \
		"$(psym report --locks | grep -A 9 ^Locks)"
}

@test "idle threads take neither first place nor the hottest path, unless asked" {
	record_locks env
	run -0 psym report
	# The waiter and the holder live equally long, so either may lead.
	sed -n '/^Hottest path/,/^$/p' <<<"$output" | grep -Ew 'deposit|hold'
	assert_lacks "$(sed '/^Idle/,$d' <<<"$output")" await_work
	assert_contains "$output" '6 threads  pthread_cond_wait <- await_work'
	assert_contains "$output" 'psym report --locks'
	assert_contains "$(psym report --idle | sed -n '/^Hottest path/,/^$/p')" await_work
}

@test "a diff sets idle waits apart as the report does" {
	local waited='.functions[] | select(.name == "await_work").blamed.after'
	record_locks env
	assert_between "$(psym diff --json psamp.data psamp.data | jq "$waited")" 0 0.1
	assert_between "$(psym diff --json --idle psamp.data psamp.data | jq "$waited")" 0.5 1e6
}

@test "--locks says that it needs wall" {
	preloaded "$WORKLOADS/locks"
	run -1 psym report --locks
	assert_contains "$output" wall
}
