#!/usr/bin/env bats
# The other tests prove little unless these helpers do what they say.
#
# Core test

load ../support/common

@test "as_user runs without privileges and can write to the work folder" {
	[ "$(as_user id -u)" != 0 ]
	as_user touch file
}

@test "deny_perf makes perf_event_open fail" {
	run -1 as_user deny_perf deny_perf --probe
}

@test "deny_perf --kill makes perf_event_open fatal" {
	run as_user deny_perf --kill deny_perf --probe
	assert_equal "$(kill -l "$status")" SYS
}

@test "cpu_time keeps the exit status and counts the time of descendants" {
	run -7 cpu_time usage.json sh -c "$WORKLOADS/errand 200; exit 7"
	assert_between "$(jq .seconds usage.json)" 0.2 0.5
}

@test "assert_between rejects what is out of range, empty or no number" {
	assert_between 1.5 1 2
	run ! assert_between 2.5 1 2
	run ! assert_between "" 1 2
	run ! assert_between null -1 2
}

@test "assert_share accepts no share of 0 from a profile without stacks" {
	write_logs lost <<<$'log cpu_ms=100\nunplaced cause=2 ms=50'
	run ! assert_share wrong 0 0 lost
	write_logs kept <<<$'log cpu_ms=100\nsample stack=main;right count=50'
	assert_share wrong 0 0 kept
}

@test "the runner runs a failing file once" {
	printf '#!/bin/sh\n[ -e tried ] || printf "not "\ntouch tried\necho "ok 1 flaky"\n' >flaky
	chmod +x flaky
	JOBS=1 run -1 "$ROOT/tests/support/run" ./flaky ./flaky
	assert_equal "${lines[-1]}" "1 passed, 1 failed"
}

@test "with NO_SKIPS, a test that lacks something fails" {
	printf '#!/bin/sh\necho "ok 1 a\nok 2 b # skip no perf\nok 3 c # skip does not apply: x86"\n' >skipping
	chmod +x skipping
	NO_SKIPS='' run -0 "$ROOT/tests/support/run" ./skipping
	assert_equal "${lines[-1]}" "1 passed, 0 failed, 2 skipped"
	NO_SKIPS=1 run -1 "$ROOT/tests/support/run" ./skipping
	assert_equal "${lines[-1]}" "1 passed, 1 failed, 1 skipped"
}

@test "the runner counts every file, so a later success cannot hide a failure" {
	printf '#!/bin/sh\necho "not ok 1 bad"\n' >failing
	printf '#!/bin/sh\necho "ok 1 good"\n' >passing
	chmod +x failing passing
	JOBS=1 run -1 "$ROOT/tests/support/run" ./failing ./passing ./passing
	assert_equal "${lines[-1]}" "2 passed, 1 failed"
}

@test "no file of the core needs a package of its own" {
	local file
	for file in "$ROOT"/tests/{e2e,readers}/*.bats; do
		! grep -q '^# Core test' "$file" || ! grep '^# Needs:' "$file" || fail "in $file"
	done
}
