#!/usr/bin/env bats
# What the report says of the time that its samples do not cover, on written logs.
#
# Core test
load ../support/common

# assert_causes JSON [ARG]...: milliseconds by cause.
assert_causes() {
	assert_report "(.coverage.causes | map({(.cause): (.seconds * 1000 | round)}) | add) == $1" "${@:2}"
}

# Two seconds in which thread 11 is in step with the tick during the second one.
paced() {
	{
		echo log pid=10 cpu_ms=2800 end_ms=2000 engine=2 reason=3
		echo thread id=1 tid=11 name=paced
		for tenth in {1..20}; do
			echo sample stack=main\;work count=100
			((tenth <= 10)) || echo unplaced thread=1 cause=0 ms=80 at_ms=$((100 * tenth - 50))
			echo clock cpu_ms=$((100 * tenth + (tenth > 10 ? 80 * (tenth - 10) : 0)))
		done
	} | write_logs psamp.data
}

@test "each cause that the recorder logs is a frame below [unattributed]" {
	{
		echo log cpu_ms=1000 system_ms=20
		echo sample count=620
		for cause in {0..6} 9 99; do
			echo unplaced cause="$cause" ms=$((cause > 6 ? 50 : 10 * (cause + 1)))
		done
	} | write_logs psamp.data
	assert_causes '{lockstep: 10, "lockstep-system": 20, "signal-blocked": 30, recorder: 40,
		watcher: 50, "thread-end": 60, "no-sampler": 70, "thread-start": 50, unknown: 50}'
	assert_report '.seconds == 1 and .unattributed_seconds == 0.38 and .samples == 620
		and .system_seconds == 0.02 and .user_seconds == 0.98 and .threads[0].seconds == 0.95'
	assert_contains "$(psym export --format folded)" "[unattributed];[wall watcher] 50000"
	[[ $(psym report) =~ 0.380\ s\ +38.0%\ +0.380\ s\ +38.0%\ +\[unattributed\] ]]
	assert_contains "$(psym dump)" "cause=4 cause_name=watcher cpu_ns=50000000"
}

@test "start-up, short processes, lost samples and a sandbox are told apart by the headers" {
	write_logs psamp.data <<-EOF
		log pid=10 flags=1 cpu_ms=205 startup_ms=5 lost0=100 children_ms=400
		sample count=100
		log pid=11 parent=10 start_ms=1 comm=sed cpu_ms=3 startup_ms=1
		log pid=12 parent=10 start_ms=2 comm=jail cpu_ms=300 flags=16
		sample count=10
	EOF
	assert_causes '{"start-up": 6, lost: 100, "short-process": 2, sandboxed: 290, children: 97}'
	assert_contains "$(psym export --format folded)" "[unattributed];[short process];[command sed] 2000"
}

@test "lockstep gets its remedy, and the timer is not said to be right" {
	paced
	run -0 psym report
	assert_contains "$output" "no sample covers 0.800 s of 2.800 s: threads wake in step"
	assert_contains "$output" "allow perf events"
	assert_lacks "$output" "times are right"
}

@test "time without a stack passes the filters by thread and time as samples do" {
	paced
	assert_report '.coverage | .scope == "selection" and .share == 1' --to 1s
	assert_report '.unattributed_seconds == 0.4 and .coverage.scope == "selection"' --last 500ms
	assert_report '.seconds == 0.8 and .coverage.share == 0' --thread paced
	assert_report '.coverage.share == 1' --tid 10
	assert_contains "$(psym report --last 1s)" "55.5% of CPU time sampled"
	assert_report '.unattributed_seconds == 0 and .coverage.unattributed_seconds == 0.8' --focus work
	assert_contains "$(psym report --focus work)" "71.4% of CPU time sampled in all functions"
}

@test "the clock says when time went missing, though samples are written late" {
	write_logs psamp.data <<-EOF
		log cpu_ms=400 end_ms=400
		sample count=50
		clock at_ms=100 cpu_ms=100
		sample count=150
		clock at_ms=200 cpu_ms=200
		sample count=25
		clock at_ms=300 cpu_ms=300
		sample count=100
	EOF
	assert_report '.unattributed_seconds == 0 and .coverage.share == 1' --to 250ms
	assert_report '.unattributed_seconds == 0.075' --from 250ms
	assert_report '.coverage | .scope == "window" and .unattributed_seconds == 0.075' --tid 100
}

@test "where the log does not say when, a window shows the coverage of the whole run" {
	write_logs psamp.data <<<$'log cpu_ms=8000\nsample count=2000 step_ms=4'
	assert_report '.unattributed_seconds == 0 and .coverage.scope == "run"' --last 4s
	run -0 psym report --last 4s
	assert_contains "$output" "25.0% of CPU time sampled in the whole run"
	assert_contains "$output" "no sample covers 6.000 s of 8.000 s in the whole run"
	assert_contains "$(psym report --tid 100)" "25.0% of CPU time sampled in all threads"
}

@test "time that was paused or has rotated out is stated, and is in no total" {
	write_logs psamp.data <<<$'log cpu_ms=900 begin_ms=500 paused_ms=300 flags=4\nsample count=100'
	assert_report '.seconds == 0.1 and .coverage.paused_cpu_seconds == 0.8'
	assert_contains "$(psym report)" "0.800 s of CPU time is left out"
	assert_contains "$(psym report "$ROOT/tests/data/version1")" "rotated out, with 0.887 s of CPU time"
}

@test "a diff does not take another cause of missing time for a regression" {
	write_logs a <<<$'log cpu_ms=2000\nsample count=1000\nunplaced cause=0 ms=1000'
	write_logs b <<<$'log cpu_ms=2000\nsample count=1000\nunplaced cause=2 ms=1000'
	run -0 psym diff a b --fail-above 1%
}
