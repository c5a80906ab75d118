#!/usr/bin/env bats
# A label's time against the workload's own clock, while the thread waits for a CPU most of the time.
#
# Core test

load ../support/common

# record_requests EVENT LAUNCHER
record_requests() {
	rm -rf psamp.data
	as_user "$2" env "LD_PRELOAD=$LIBPSAMP" "PSAMP_EVENT=$1" "$WORKLOADS/labelled_requests" >set.json
	psym report --json -n 0 --names-only >report.json
	jq '[.threads[] | select(.label != "") | {key: .label, value: .seconds}] | from_entries' \
		report.json >shown.json
}

assert_no_label_exceeds_its_time() {
	assert_equal "$(jq -c --slurpfile set set.json \
		'with_entries(select(.value > $set[0][.key] + 2e-6))' shown.json)" '{}'
	assert_between "$(jq length shown.json)" 10 1501
}

@test "no label has more wall time than it was set for, and long ones have theirs, on both engines" {
	for launcher in env deny_perf; do
		record_requests wall "$launcher"
		assert_no_label_exceeds_its_time
		assert_near "$(jq '."request 700"' shown.json)" "$(jq '."request 700"' set.json)" 15
		assert_near "$(jq .route shown.json)" "$(jq .route set.json)" 30
		assert_between "$(jq .complete_stacks report.json)" 0.9 1
		# Time that a label cannot have stays in the thread.
		assert_near "$(jq '[.threads[] | select(.tid == .pid).seconds] | add' report.json)" \
			"$(jq .elapsed_seconds report.json)" 5
	done
}

@test "a request that was preempted has its own wait for a CPU" {
	record_requests wall deny_perf
	# shellcheck disable=SC2016 # jq's variables
	assert_between "$(jq --slurpfile shown shown.json 'del(.route, ."request 700") |
		with_entries(select(.value > 0.002)) |
		([keys[] | $shown[0][.] // 0] | add) / add' set.json)" 0.7 1.001
}

@test "no label has more CPU time than it was set for, on both engines" {
	for launcher in env deny_perf; do
		record_requests cpu "$launcher"
		assert_no_label_exceeds_its_time
		assert_between "$(jq .route shown.json)" 0.1 1
	done
}
