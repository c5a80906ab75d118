#!/usr/bin/env bats
# What the reading commands make of the verdict on ticks. tests/unit/test_ticks.c tests the verdict.
#
# Core test

load ../support/common

# Thread 0 is paced at 125 Hz for 2 s of CPU time, and thread 1 computes for 1 s.
write_paced() {
	write_logs psamp.data <<-EOF
		log engine=2 cpu_ms=3000
		thread id=1 tid=101 name=steady
		sample stack=main;met tick_ms=4 step_ms=8 sleeps=1 weight=4000 count=500
		sample stack=main;compute tick_ms=4 step_ms=4 weight=4000 count=250 thread=1
	EOF
}

@test "time in lockstep has no stack, other threads keep theirs, and the report names --all-ticks" {
	write_paced
	assert_equal "$(psym export --format folded | sort)" \
		"$(printf '%s\n' '[unattributed];[in step with the tick] 2000000' 'main;compute 1000000' | sort)"
	assert_report 'any(.notices[]; .code == "lockstep" and (.remedy | test("--all-ticks")))'
}

@test "--all-ticks shows those stacks, and says what they mean" {
	write_paced
	assert_share '^main;met$' 66 67 --all-ticks
	run -0 psym report --all-ticks
	assert_contains "$output" "2.000 s is shown where ticks met threads that are in step"
	assert_lacks "$output" "[unattributed]"
}

@test "a window or a filter changes no verdict" {
	write_paced
	assert_report '.samples == 0 and .seconds > 0.01' --tid 100 --from 1s --to 1040ms
	assert_report '.samples == 5' --tid 100 --from 1s --to 1040ms --all-ticks
}

@test "wall time in lockstep has no stack either" {
	write_logs psamp.data <<-EOF
		log engine=2
		event name=wall period=1000
		sample stack=main;met tick_ms=4 step_ms=8 sleeps=1 weight=4000 count=500
	EOF
	assert_equal "$(psym export --format folded)" '[unattributed];[in step with the tick] 2000000'
}

# Of 100 threads that used 2 ms each, half met a tick, after 1 ms.
write_pool() {
	{
		echo "log engine=2 $1"
		echo "clock cpu_ms=1 at_ms=0"
		for tid in {101..150}; do
			echo "thread id=1 tid=$tid"
			echo "sample stack=worker tick_ms=4 sleeps=1 weight=1000 thread=1"
		done
		echo "$2"
	} | write_logs psamp.data
}

@test "lightly used threads get the time that such threads left at their end" {
	write_pool cpu_ms=200 "unplaced cause=12 ms=150"
	assert_equal "$(psym export --format folded)" "worker 200000"
}

@test "so they do in a process that was killed, but no more than its clock has" {
	write_pool "state=0 cpu_ms=181" "clock cpu_ms=181"
	assert_share '^worker$' 99 100
	assert_report '.seconds == 0.181'
}
