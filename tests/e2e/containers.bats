#!/usr/bin/env bats
# Recording inside a container that has nothing but its program, and reading outside it.
#
# Needs: bubblewrap

load ../support/common
load ../support/image

STACK='main;serve_customer;add_up_order'

setup() {
	common_setup
	need_namespaces
	add_to_image image "$WORKLOADS/errand"
	mkdir recorder
	cp "$LIBPSAMP" "$(gcc -print-file-name="libunwind-$(uname -m).so.8")" recorder
}

assert_whole_profile() {
	assert_report '.samples > 30 and .complete_stacks >= 0.97' out
	assert_share "$STACK" 85 100 out
}

@test "PID 1 records without root, capabilities, /proc or a writable root" {
	run -0 recorded_in image recorder /app/errand 400
	assert_equal "$output" "done"
	assert_report '.processes | length == 1 and .[0].pid == 1 and .[0].comm == "errand"' out
	assert_whole_profile
}

@test "a container with /proc gets perf events where the machine allows them" {
	perf_allowed || skip "perf events are refused on this machine"
	run recorded_in image recorder --proc /proc /app/errand 400
	[[ $output != bwrap:* ]] || skip "$output"
	assert_report '.processes[0].engine == "perf"' out
	assert_whole_profile
}

@test "a container that refuses perf events, as Docker does, records on the timer" {
	AS_USER+=(deny_perf)
	run -0 recorded_in image recorder /app/errand 600
	assert_report '.processes[0].engine == "timer"' out
	assert_whole_profile
}

@test "a container without /proc that kills for perf events records on the timer" {
	AS_USER+=(deny_perf --kill)
	run -0 recorded_in image recorder /app/errand 600
	assert_report '.processes[0].engine == "timer"' out
	assert_whole_profile
}

@test "containers with equal PIDs share a folder, and no log replaces another" {
	local replicas=()
	for _ in 1 2 3; do
		recorded_in image recorder /app/errand 200 &
		replicas+=("$!")
	done
	wait "${replicas[@]}"
	recorded_in image recorder /app/errand 200
	assert_report '[.processes[].pid] == [1, 1, 1, 1]' --all-runs out
	assert_near "$(report_field .seconds --all-runs out)" 0.8 10
	assert_share "$STACK" 70 100 --all-runs out
}

@test "functions keep their names when the container's files are gone" {
	gcc -O2 -Wl,--build-id=uuid "$ROOT/tests/workloads/errand.c" -o image/app/errand
	recorded_in image recorder /app/errand 400
	rm -r image recorder
	assert_whole_profile
}

@test "--symfs gives inlined frames and lines from the image's files" {
	recorded_in image recorder /app/errand 200
	"$PSYM" export --format callgrind --symfs image out | grep -q 'errand\.c'
}

@test "libpsamp.so alone unwinds ordinary code, and the report says when it lacked libunwind" {
	rm recorder/libunwind*
	run -0 recorded_in image recorder /app/errand 400
	assert_equal "$output" "done"
	assert_share "$STACK" 85 100 out
	rm -r out/*
	cp "$BUILD/tests/workloads/bare_frames" image/app
	recorded_in image recorder /app/bare_frames in_handler
	run -0 "$PSYM" report out
	assert_contains "$output" "libunwind could not be loaded"
}

@test "with nowhere to write, the program runs on after one line that names the remedy" {
	run -0 --separate-stderr contained image recorder --setenv LD_PRELOAD /psamp/libpsamp.so \
		/app/errand 50
	assert_equal "$output" "done"
	# shellcheck disable=SC2154 # set by run
	assert_equal "${#stderr_lines[@]}" 1
	assert_contains "${stderr_lines[0]}" PSAMP_DIR
}

@test "psym record works as PID 1 without /proc, and keeps the exit status" {
	add_to_image image "$PSYM"
	add_to_image image /bin/dash
	cp "$PSYM" recorder
	run -3 contained image recorder /psamp/psym record -o /out -- \
		/app/dash -c '/app/errand 400; exit 3'
	assert_whole_profile
}
