#!/usr/bin/env bats
# The numbers in a profile are those of the kernel's clocks, with either engine.
#
# Core test

load ../support/common
load ../support/scenario

check_split() {
	record_scenario "$@" known_costs split
	local parts margin
	parts=$(stack_share ';(half|three_tenths|fifth)')
	# Samples are evenly spaced while it has a processor. Once it has to share one they fall at
	# random, and their standard error is up to 50 / sqrt(samples) points.
	margin=$(report_field 'if .elapsed_seconds < 1.1 * .seconds then 2 else 200 / (.samples | sqrt) end')
	assert_split "$parts" "$margin"
	assert_between "100 / $parts" 0.99 1.05
}

check_system_time() {
	as_user cpu_time usage.json "$@" env "LD_PRELOAD=$LIBPSAMP" "$WORKLOADS/known_costs" in_the_kernel
	assert_near "$(report_field .seconds)" "$(jq .seconds usage.json)" 5
	assert_share ';reads;.*\[system\];\[syscall read\]$' 17 28
	assert_share '__GI___libc_read' 0 0
	assert_share ';raw_calls;.*\[system\];\[syscall getrandom\]$' 17 28
	assert_share ';faults;\[system\];\[page fault\]$' 3 28
	assert_share ';work;.*\[system\]' 0 4
	assert_share 'unattributed' 0 5
}

@test "a 50/30/20 split holds by perf events" {
	perf_allowed || skip "perf events are refused here"
	check_split
	assert_report '.processes[0].engine == "perf" and .lost == 0'
	assert_report '.samples > 2000 or any(.notices[]; tostring | contains("sampled less often"))'
}

@test "a 50/30/20 split holds with a signal for each sample" {
	check_split PSAMP_DELIVERY=signal
}

@test "a 50/30/20 split holds when perf events are refused" {
	LAUNCHER=deny_perf check_split
	assert_report '.processes[0].engine == "timer"'
	assert_contains "$(psym report)" seccomp
}

@test "system time goes to the stack and the call that caused it" {
	check_system_time
}

@test "system time is as right when a filter kills for perf_event_open" {
	check_system_time deny_perf --kill
	assert_report '.processes[0].engine == "timer"'
}

@test "a low rate gives the same seconds from fewer samples" {
	record_scenario PSAMP_FREQ=50 known_costs first_then_last
	assert_report '.seconds > 0.99 and .seconds < 1.1'
	# The timer counts ticks, of which a busy scheduler lets a thread meet more or fewer.
	assert_report 'if .processes[0].engine == "perf" then .samples > 35 and .samples < 60
		else .samples > 15 and .samples < 100 end'
	assert_share ';first;' 75 95
}

@test "on a kernel whose CPU timers interrupt calls, only user time has stacks, on both engines" {
	for launcher in env deny_perf; do
		rm -rf psamp.data
		as_user $launcher setarch --uname-2.6 env "LD_PRELOAD=$LIBPSAMP" \
			"$WORKLOADS/known_costs" in_the_kernel
		assert_share ';\[system\]' 0 0
		assert_share ';work' 15 32
		assert_share 'system time without a stack' 35 85
	done
}

@test "samples carry the name that their thread had" {
	record_scenario known_costs names_thread
	assert_between "$(report_field .seconds --thread indexer)" 0.11 0.17
	assert_share ';renamed;work' 70 100 --thread indexer
}

@test "a steady run takes at most 16 bytes of log a sample, and 8 more for a tick's evidence" {
	record_scenario PSAMP_FREQ=4000 known_costs split
	assert_between "($(cat psamp.data/*.psamp | wc -c) - 2048) / $(report_field .samples)" 1 \
		"$(report_field 'if .processes[0].engine == "perf" then 16 else 24 end')"
}

@test "a thread leaves perf events while it switches often, and comes back" {
	perf_allowed || skip "perf events are refused here"
	record_scenario known_costs naps_then_works
	assert_report '.processes[0].engine_reason | test("switched so often")'
	assert_report '.samples > 400' --focus work
	record_scenario PSAMP_ENGINE=perf known_costs naps_then_works
	assert_report '.processes[0].engine_reason == null'
}
