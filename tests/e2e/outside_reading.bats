#!/usr/bin/env bats
# How the reading commands show what was recorded from outside, on written logs.
#
# Core test
load ../support/common

OUTSIDE=64

@test "system time from outside is its thread's, and counts neither as whole nor as cut" {
	write_logs psamp.data <<-EOF
		log pid=10 flags=$OUTSIDE state=3 cpu_ms=1000
		thread id=1 tid=11 name=io
		sample stack=main;work count=360
		sample stack=[truncated];work count=40
		unplaced thread=1 cause=7 ms=500
		unplaced thread=0 cause=7 ms=100
	EOF
	assert_report '.seconds == 1 and .system_seconds == 0.6 and .unattributed_seconds == 0
		and .complete_stacks == 0.9 and (.threads | map(.system_seconds)) == [0.1, 0.5]
		and .processes[0].recorder == "outside" and .processes[0].state == "detached"'
	assert_report '.system_seconds == 0.5 and .user_seconds == 0' --thread io
	assert_report '.system_seconds == 0.6' --ignore work
	assert_contains "$(psym export --format folded)" "[system];[system time without a stack] 600000"
	run -0 psym report
	assert_contains "$output" "60.0%  [system time without a stack]"
	assert_contains "$output" "0.600 s of system time has no stack"
	assert_lacks "$output" "still running"
}

@test "the kernel's frames lie below the system call, and their time is system time" {
	write_logs psamp.data <<-EOF
		log flags=$OUTSIDE
		function name=ksys_read language=1
		function name=vfs_read language=1
		sample stack=main;fill;ksys_read@0;vfs_read@0 activity=1 syscall=0 count=30
		sample stack=main;fill;ksys_read@0 activity=1 syscall=0 count=10
		sample stack=main;fill count=60
	EOF
	assert_share '^main;fill;\[system\];\[syscall read\];ksys_read;vfs_read$' 30 30
	assert_report '.system_seconds == 0.04 and (.functions[] | select(.name == "fill")
		| .self_seconds == 0.06 and .system_seconds == 0.04)'
	assert_report '.system_seconds == 0.03 and .user_seconds == 0' --focus vfs_read
	[[ $(psym report --syscalls) =~ 0.040\ s.*read ]]
}

@test "throttled samples are counted, and a preloaded process is recorded inside" {
	write_logs psamp.data <<-EOF
		log cpu_ms=150 lost4=50
		sample count=100
		unplaced cause=8 ms=50
	EOF
	assert_report '.lost == 50 and .coverage.causes[0].cause == "lost"
		and .processes[0].recorder == "inside"'
	assert_contains "$(psym report 2>&1)" "50 samples were lost: the kernel throttled them"
}
