#!/usr/bin/env bats
# Page faults, the processor's counters, psym list and psym stat.
#
# Needs: bubblewrap

load ../support/common
load ../support/scenario

FAULTS=$WORKLOADS/faults

needs_perf() {
	perf_allowed || skip "perf events are refused here"
}

# record [NAME=VALUE]... CMD...: records afresh, without privileges.
record() {
	rm -rf psamp.data
	as_user "LD_PRELOAD=$LIBPSAMP" "$@"
}

# weight_of REGEX [ARG]...: the summed weight of the folded stacks that match.
weight_of() {
	psym export --format folded "${@:2}" | PATTERN=$1 awk '
		{ weight = $NF; sub(/ [0-9]+$/, "") } $0 ~ ENVIRON["PATTERN"] { sum += weight }
		END { print sum + 0 }'
}

@test "with a period of 1, every page fault has its stack, in every thread" {
	needs_perf
	record PSAMP_EVENT=page-faults PSAMP_PERIOD=1 "$FAULTS" 500 threads
	assert_between "$(weight_of 'take_faults;touch_few$')" 2000 2004
	assert_between "$(weight_of 'take_faults;touch_many$')" 6000 6004
	assert_report '.complete_stacks > 0.99 and .lost == 0'
}

@test "page faults add up to getrusage, through threads, fork and exec" {
	needs_perf
	for mode in alone threads fork exec; do
		truth=$(record PSAMP_EVENT=page-faults "$FAULTS" 4000 "$mode")
		assert_near "$(weight_of .)" "$truth" 1 || fail "with $mode"
		assert_near "$(report_field '.events[0].total')" "$truth" 1
		assert_share 'touch_(few|many)$' 50 100
	done
}

@test "by frequency, faults keep their shares, and those in a system call are unattributed" {
	needs_perf
	record PSAMP_EVENT=page-faults PSAMP_FREQ=50 "$FAULTS" 8000
	assert_near "$(weight_of 'touch_few$')" 8000 4
	assert_near "$(weight_of 'touch_many$')" 24000 4
	assert_between "$(weight_of unattributed)" 8000 10000
	assert_report '.samples < 16000'
}

@test "psym record -c takes one sample in so many" {
	needs_perf
	as_user psym record -q -e minor-faults -c 100 -- "$FAULTS" 5000
	assert_between "$(report_field .samples)" 195 205
	assert_near "$(weight_of 'touch_many$')" 15000 2
}

@test "faults beside CPU time and waiting leave each event its own unit and total" {
	needs_perf
	record PSAMP_EVENT=cpu,wall,alloc,page-faults,major-faults "$WORKLOADS/exact_time" 4 50 30 20
	assert_near "$(report_field .seconds)" 0.4 15
	assert_report '[.events[] | select(.status == "ok") | .name] | sort ==
		["alloc", "cpu", "major-faults", "page-faults", "wall"]'
	assert_between "$(weight_of . -e page-faults)" 50 2000
	assert_share ';main;hot' 30 70
}

@test "a killed process keeps the faults that were sampled" {
	needs_perf
	run record PSAMP_EVENT=page-faults PSAMP_PERIOD=1 "$FAULTS" 500 kill
	assert_between "$(weight_of 'touch_many$')" 1500 1501
}

@test "faults before PSAMP_DELAY has passed are in no total" {
	needs_perf
	record PSAMP_EVENT=page-faults PSAMP_DELAY=1h "$FAULTS" 500
	assert_report '.samples == 0 and .events[0].total == 0'
}

@test "psym diff compares two recordings of page faults" {
	needs_perf
	as_user psym record -q -e page-faults -o a -- "$FAULTS" 1000
	as_user psym record -q -e page-faults -o b -- "$FAULTS" 2000
	run -3 psym diff --fail-above 50 a b
	assert_contains "$output" touch_many
}

@test "with perf events refused, cycles becomes the clock and the rest is unavailable, not zero" {
	for launcher in deny_perf "deny_perf --kill"; do
		rm -rf psamp.data
		# shellcheck disable=SC2086 # the launcher has a flag
		run -0 as_user $launcher env "LD_PRELOAD=$LIBPSAMP" \
			PSAMP_EVENT=cycles,instructions,page-faults "$WORKLOADS/exact_time" 2 50 30 20
		assert_equal "${#lines[@]}" 1
		assert_contains "$output" "seccomp filter refuses perf events, so the clock is sampled"
		assert_report '[.events[] | .status] == ["degraded", "unavailable", "unavailable"]'
		assert_near "$(report_field .seconds -e cycles)" 0.2 20
		assert_share ';main;' 50 100 -e cycles
		run -1 psym report -e page-faults
		assert_contains "$output" "page-faults was unavailable: a seccomp filter"
	done
}

@test "an unknown event, a bad raw code and a ninth counter are refused" {
	run -2 psym record -e cycels -- true
	assert_contains "$output" "did you mean cycles?"
	for events in nonsense r01g2 r11112222333344445 r1,r2,r3,r4,r5,r6,r7,r8,r9; do
		run -2 psym record -e "$events" -- true
		assert_contains "$output" "psym list"
	done
	run -2 psym record -e r -- true
}

@test "hardware events are asked for as perf_event_open(2) numbers them, in user space only" {
	needs_root
	needs_perf
	mock_pmu requests psym record -q -F 500 \
		-e cycles,instructions:u,cache-misses,branch-misses,LLC-load-misses,r01c2 -- true
	assert_equal "$(sort -u requests)" "$(printf '%s freq=500 exclude_kernel=1\n' \
		'type=0 config=0' 'type=0 config=0x1' 'type=0 config=0x3' 'type=0 config=0x5' \
		'type=3 config=0x10002' 'type=4 config=0x1c2' | sort)"
}

@test "several counters at once each weigh their samples, by frequency and by period" {
	needs_root
	needs_perf
	for pace in --freq=997 --period=1300000; do
		mock_pmu requests psym record -q "$pace" -e cycles,r01c2 -- \
			"$WORKLOADS/fixed_work" 300
		for event in cycles r01c2; do
			assert_report '.samples > 20 and .complete_stacks > 0.9' -e "$event"
			assert_near "$(weight_of . -e "$event")" "$(report_field .samples -e "$event") *
				$([[ $pace == --freq* ]] && echo 1003009 || echo 1300000)" 2
		done
	done
}

@test "on a hybrid processor, what runs on the E-cores is sampled and counted too" {
	needs_root
	needs_perf
	mkdir -p devices/cpu_{core,atom}
	echo 4 >devices/cpu_core/type
	echo 10 >devices/cpu_atom/type
	on_e_cores() {
		MOCK_PMU=10 bwrap --dev-bind / / --bind devices /sys/bus/event_source/devices \
			mock_pmu requests "$@" -e instructions,LLC-loads -- "$WORKLOADS/fixed_work" 200
		for config in 0x{4,a}0000000{1,2}; do
			assert_contains "$(<requests)" "config=$config "
		done
	}
	on_e_cores psym record -q
	assert_report '.samples > 20 and all(.events[]; .status == "ok")'
	on_e_cores psym stat --json -o totals.json
	assert_near "$(jq '.events[] | select(.name == "instructions").count / 1e9' totals.json)" \
		"$(jq .seconds totals.json)" 25
}

@test "a period so short that the program would stall is raised, and that is said" {
	needs_root
	needs_perf
	run -0 mock_pmu requests psym record -q -e instructions -c 1 -- true
	assert_contains "$output" "period was raised to 100000"
	assert_contains "$(cat requests)" "period=100000"
}

@test "psym list agrees with the recorder on every event" {
	for launcher in env deny_perf; do
		as_user "$launcher" psym list --json >list.json
		for event in page-faults context-switches instructions; do
			as_user "$launcher" psym record -q -e "cpu,$event" -- true 2>/dev/null
			filter=".events[] | select(.name == \"$event\") | [.status, .note] | tostring"
			assert_equal "$(report_field "$filter")" "$(jq -r "$filter" list.json)"
		done
	done
}

@test "psym list survives a filter that kills, and gives the reason" {
	run -0 as_user deny_perf --kill psym list
	assert_contains "$output" "Not here: a seccomp filter refuses perf events"
	[[ $output =~ page-faults\ +unavailable && $output =~ cpu\ +works ]]
}

@test "psym stat totals a process tree, also with perf events refused" {
	for launcher in env deny_perf; do
		truth=$(as_user "$launcher" psym stat --json -o totals.json -- "$FAULTS" 4000 fork)
		assert_near "$(jq '.events[] | select(.name == "page-faults").count' totals.json)" \
			"$truth" 1
		assert_near "$(jq .peak_memory_bytes totals.json)" "20000 * $(getconf PAGESIZE)" 5
	done
	jq -e '.events[] | select(.name == "cycles") | .status == "unavailable" and .count == null' \
		totals.json
}

@test "psym stat counts an orphan's time, and tells of processes that it leaves behind" {
	psym stat --json -- sh -c "('$WORKLOADS/exact_time' 2 50 30 20 &) | cat; sleep 0.3" >totals.json
	assert_between "$(jq .seconds totals.json)" 0.2 0.3
	jq -e '.left_processes == false' totals.json
	psym stat --json -- sh -c 'sleep 2 >/dev/null 2>&1 3>&- &' | jq -e .left_processes
}

@test "psym stat adds up a counter over children" {
	needs_root
	needs_perf
	mock_pmu requests psym stat --json -o totals.json -e cycles -- \
		sh -c "'$WORKLOADS/exact_time' 1 50 30 20; '$WORKLOADS/exact_time' 1 50 30 20; true"
	assert_between "$(jq '.events[] | select(.name == "cycles").count' totals.json)" 1.8e8 1e9
}

@test "psym stat leaves the command its output and its exit status" {
	run -7 --separate-stderr psym stat -- sh -c 'echo hello; exit 7'
	assert_equal "$output" hello
	# shellcheck disable=SC2154 # run sets it
	assert_contains "$stderr" page-faults
	run -127 psym stat -- no-such-command
	run -2 psym stat -e cycels -- true
	assert_contains "$output" "did you mean cycles"
}
