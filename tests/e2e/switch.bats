#!/usr/bin/env bats
# psym start and psym stop. A phase of the service takes 0.25 s of CPU time.

load ../support/common
load ../support/scenario

# serve [PREFIX]...: starts the service afresh, paused.
serve() {
	rm -f orders answers
	mkfifo -m 666 orders answers
	# shellcheck disable=SC2016 # the inner shell expands it
	background "$@" sh -c 'LD_PRELOAD=$1 PSAMP_PAUSED=on exec "$2" <orders >answers' \
		sh "$LIBPSAMP" "$WORKLOADS/obedient"
	SERVICE=$!
	exec {ORDERS}>orders {ANSWERS}<answers
}

order() {
	local answer
	echo "$1 ${2:-itself}" >&"$ORDERS"
	read -r answer <&"$ANSWERS"
	assert_equal "$answer" ok
}

finish() {
	exec {ORDERS}>&- {ANSWERS}<&-
	wait "$SERVICE"
}

seconds_in() {
	report_field "[.functions[] | select(.name == \"$1\").total_seconds] | add // 0" "${@:2}"
}

# two_windows HOW
two_windows() {
	order before "$1"
	as_user psym start
	order during "$1"
	as_user psym stop
	order between "$1"
	as_user psym start
	order again "$1"
}

assert_two_windows() {
	assert_equal "$(seconds_in before)" 0
	assert_between "$(seconds_in between)" 0 0.05
	assert_between "$(seconds_in during)" 0.15 0.3
	assert_between "$(seconds_in again)" 0.15 0.3
	assert_near "$(report_field .seconds)" 0.5 15
}

@test "a paused service is recorded between start and stop, with perf events allowed and refused" {
	local launcher
	for launcher in env deny_perf; do
		rm -rf psamp.data
		serve "${AS_USER[@]}" "$launcher"
		two_windows itself
		finish
		assert_two_windows
		assert_near "$(report_field .coverage.paused_cpu_seconds)" 0.5 15
	done
}

@test "threads, forks and programs that an idle service starts follow the switch" {
	local how
	for how in thread fork exec; do
		rm -rf psamp.data
		serve "${AS_USER[@]}" deny_perf
		two_windows "$how"
		finish
		assert_two_windows
	done
}

@test "allocations and wall time follow it too" {
	serve "${AS_USER[@]}" env PSAMP_EVENT=alloc
	two_windows itself
	finish
	assert_share ';before' 0 0
	assert_share ';between' 0 5
	assert_share ';during' 40 60

	rm -rf psamp.data
	serve "${AS_USER[@]}" env PSAMP_EVENT=wall
	order before
	psym start
	wait_until assert_share 'scanf' 90 100
	psym stop
	finish
	assert_share ';before' 0 0
}

@test "a restarted service begins paused" {
	serve env
	order before
	psym start
	finish
	serve env
	order before
	finish
	assert_report '.samples == 0'
	assert_contains "$(psym report 2>&1)" "psym start"
}

@test "the switch reaches a service in an empty root, as another user, through a moved folder" {
	needs_root
	serve env
	order confine
	order before
	mv psamp.data moved
	run -1 as_user psym start moved
	assert_contains "$output" "the user who started the service"
	psym start moved
	order during
	finish
	assert_equal "$(seconds_in before moved)" 0
	assert_between "$(seconds_in during moved)" 0.15 0.3
}

@test "a switch file that belongs to another user is not obeyed, and root reaches the right one" {
	needs_root
	as_user mkdir psamp.data
	as_user touch psamp.data/.psamp-switch
	serve env
	order before
	run -1 as_user psym start
	order before
	psym start
	order during
	finish
	assert_share ';before' 0 0
	assert_share ';during' 60 100
}

@test "a switch file that is overwritten or emptied does not hurt the service" {
	serve env
	order before
	echo 'start, please!!!' >psamp.data/.psamp-switch
	order before
	run -1 psym start
	assert_contains "$output" "psamp did not write"
	truncate -s 0 psamp.data/.psamp-switch
	order before
	psym start
	order during
	finish
	assert_share ';before' 0 0
	assert_share ';during' 60 100
}

@test "a log that was paused and has rotated counts each second once" {
	serve env PSAMP_ROTATE=on PSAMP_MAX_SIZE=4K PSAMP_FREQ=4000
	order before
	psym start
	order during
	order during
	finish
	assert_near "$(report_field '.cpu_seconds + .coverage.rotated_cpu_seconds')" 0.5 10
	assert_report '.cpu_seconds > 0.01 and .coverage.rotated_cpu_seconds > 0'
}

@test "they say why there is nothing to switch" {
	run -1 psym start
	assert_contains "$output" "cannot open psamp.data"
	preloaded true
	run -1 psym stop
	assert_contains "$output" "no process of psamp.data was started with PSAMP_PAUSED=on"
	mount_type=$(stat -f -c %T .)
	[[ $mount_type != overlayfs ]] || does_not_apply "overlayfs keeps no lock for a mapping"
	preloaded PSAMP_PAUSED=on true
	run -1 psym start
	assert_contains "$output" "have ended"
}
