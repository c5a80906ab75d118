#!/usr/bin/env bats
# A window of a long recording is read without what came before it.
#
# Core test
load ../support/common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	# Several segments of 4 MB.
	if perf_allowed; then
		preloaded PSAMP_FREQ=10000 "$WORKLOADS/distinct_stacks" 1000 1.5
	else
		preloaded "$WORKLOADS/distinct_stacks" 2000 11
	fi
}

setup() {
	common_setup
	cp -r "$BATS_FILE_TMPDIR/psamp.data" .
	LOG=$(echo psamp.data/*.psamp)
}

# Milliseconds from the start to that of the last segment.
last_segment_ms() {
	local first size start
	first=$(od -An -tu4 -j 12 -N4 "$LOG")
	read -r size start < <(psym dump --headers --json | jq -r '[.segment_size, .start_ns] | @tsv')
	local at=$((first + ($(stat -c %s "$LOG") - first - 1) / size * size))
	echo $((($(od -An -tu8 -j $((at + 8)) -N8 "$LOG") - start) / 1000000))
}

@test "a log that does not rotate has segments too, and loses nothing between them" {
	assert_between "$(stat -c %s "$LOG")" 4.3e6 1e9
	assert_report '.lost == 0 and all(.notices[]; .code != "rotated" and .code != "damaged")'
	assert_near "$(report_field .seconds)" "$(report_field .cpu_seconds)" 2
}

@test "a late window and the early one add up to the whole" {
	cut=$(($(last_segment_ms) + 1))ms
	sum='[.samples, .events[0].samples, .seconds * 1e6] | map(round) | @tsv'
	read -ra whole < <(report_field "$sum")
	read -ra early < <(report_field "$sum" --to "$cut")
	read -ra late < <(report_field "$sum" --from "$cut")
	assert_equal $((early[0] + late[0])) "${whole[0]}"
	((early[0] > 0))
	assert_equal "${late[1]}" "${late[0]}"
	assert_between $((early[2] + late[2] - whole[2])) -50000 50000
	assert_equal "$(report_field .cpu_seconds --from "$cut")" "$(report_field .cpu_seconds)"
}

@test "the segments before a window are not read" {
	cut=$(($(last_segment_ms) + 1))ms
	before=$(report_field .functions --from "$cut")
	assert_contains "$before" step_
	head -c 100000 /dev/zero | tr '\0' '\377' | dd of="$LOG" bs=4096 seek=10 conv=notrunc status=none
	assert_report 'any(.notices[]; .code == "damaged")'
	assert_report 'all(.notices[]; .code != "damaged")' --from "$cut"
	assert_equal "$(report_field .functions --from "$cut")" "$before"
}

@test "a process that ended before the window is listed, and its samples are not read" {
	write_logs short <<-EOF
		log pid=1 command=app%20old cpu_ms=150
		sample count=100
		log pid=2 cpu_ms=5000
		sample count=5000
	EOF
	truncate -s -83 short/log-1-*
	assert_report '.samples == 1001 and .unattributed_seconds == 0 and .cpu_seconds == 5.15 and
		.processes[0].command == "app old" and .notices == []' --last 1s short
}
