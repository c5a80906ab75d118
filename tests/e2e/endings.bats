#!/usr/bin/env bats
# How a process ended is recorded and shown, and the gate judges only runs that ended well and alike.
# Core test
load ../support/common

# Prints the exit status and the signal of the first process.
ending() {
	psym report --json | jq -r '.processes[0] | "\(.exit_status) \(.signal)"'
}

# ended DIR FIELDS: a run whose header has those fields.
ended() {
	printf '%s\n' "log run=$RANDOM $2" 'sample stack=main;hot count=500' | write_logs "$1"
}

@test "plain LD_PRELOAD records the status of each way to exit" {
	for how in return exit _exit quick_exit exit_group; do
		run -7 preloaded "$WORKLOADS/ends" 0 $how 7
		assert_equal "$(ending)" "7 null"
	done
}

@test "psym record records the signal, also after an exec" {
	run -139 as_user deny_perf psym record -- "$WORKLOADS/ends" 0 signal 11
	assert_equal "$(ending)" "null 11"
	assert_contains "$(first_screen psym report)" "killed by SIGSEGV"
	run -134 as_user psym record -- env "$WORKLOADS/ends" 0 signal 6
	assert_report '[.processes[].signal] == [null, 6]'
}

@test "the gate refuses a candidate that crashed at its start, however it was recorded" {
	psym record -o good -- "$WORKLOADS/ends" 100 exit 0
	run -139 psym record -o seen -- "$WORKLOADS/ends" 0 signal 11
	run -139 preloaded PSAMP_DIR=unseen "$WORKLOADS/ends" 30 signal 11
	run -1 preloaded PSAMP_DIR=failed "$WORKLOADS/ends" 30 exit 1
	assert_contains "$(psym report unseen)" killed
	run -1 psym diff --fail-above 5 good seen
	assert_contains "$output" "cannot judge: ends failed in a run after the change (killed by SIGSEGV)"
	run -1 psym diff --fail-above 5 good unseen
	assert_contains "$output" "killed"
	run -1 psym diff --fail-above 5 failed good
	assert_contains "$output" "before the change (exit status 1)"
	run -0 psym diff good failed
	assert_contains "$output" "warning: ends failed"
	run -0 psym diff --fail-above 5 --any-ending good failed
}

@test "a script cannot hide the failure of the program that does the work" {
	# shellcheck disable=SC2016 # the words are the inner shell's
	local script=(sh -c '"$@"; exit 0' - "$WORKLOADS/ends")
	psym record -o good -- "${script[@]}" 200 exit 0
	psym record -o bad -- "${script[@]}" 0 exit 3
	assert_contains "$(psym report bad)" "exit status 0, 1 other failed"
	psym diff --fail-above 5 good good
	run -1 psym diff --fail-above 5 good bad
	assert_contains "$output" "ends failed in a run after the change (exit status 3)"
}

@test "children that fail in every run do not stop the gate" {
	# shellcheck disable=SC2016 # the words are the inner shell's
	psym record -- sh -c '"$0" 100 exit 1; exit 0' "$WORKLOADS/ends"
	assert_report 'any(.processes[]; .exit_status == 1)'
	psym diff --fail-above 5 psamp.data psamp.data
}

@test "servers that were stopped alike are judged, and so are recordings that do not say" {
	ended exited 'ending=2 code=0'
	ended stopped 'state=0 ending=3 code=15'
	ended old 'state=0'
	psym diff --fail-above 5 stopped stopped
	psym diff --fail-above 5 old exited
	run -1 psym diff --fail-above 5 exited exited vs exited stopped
	assert_contains "$output" "ended differently (exit status 0, and killed by SIGTERM)"
}

@test "from outside, the ending of a command and of a running process is recorded" {
	perf_allowed || does_not_apply "perf events are refused on this machine"
	run -5 psym record --outside -- "$WORKLOADS/ends" 30 exit 5
	assert_equal "$(ending)" "5 null"
	# Its parent never waits for it, so every kernel tells.
	# shellcheck disable=SC2016 # the words are the inner shell's
	background sh -c 'sleep 600 & echo $! >pid; exec sleep 600'
	wait_until test -s pid
	background psym record -o attached -p "$(<pid)"
	local recorder=$!
	wait_until psym report attached
	kill -TERM "$(<pid)"
	wait "$recorder"
	assert_report '.processes[-1].signal == 15' attached
}
