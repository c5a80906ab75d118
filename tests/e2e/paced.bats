#!/usr/bin/env bats
# Programs that sleep and wake by the clock get right numbers or none, never wrong ones.
#
# Runs alone: each test says whether the machine is busy.

load ../support/common
load ../support/scenario

STEPS=(receive transform send_on)

seconds_under() {
	jq -n "$(stack_share ";$1(;|\$)") * $(report_field .seconds) / 100"
}

# assert_steps LOW HIGH: each step has that many percent of the CPU time that it really used.
assert_steps() {
	local i
	for i in 0 1 2; do
		assert_between "100 * $(seconds_under "${STEPS[i]}") / $(jq ".[$i]" steps.json)" "$1" "$2" ||
			fail "for ${STEPS[i]} in: $(psym export --format folded)" || return
	done
}

@test "work between two ticks is sampled, though no tick meets it" {
	perf_allowed || skip "perf events are refused here"
	record_scenario paced between_ticks
	assert_steps 80 120
}

@test "a loop of about the sampling period does not resonate with it" {
	perf_allowed || skip "perf events are refused here"
	record_scenario PSAMP_FREQ=1000 paced every_millisecond
	assert_steps 80 120
}

@test "the step that always meets the tick gets no more than its share" {
	perf_allowed || skip "perf events are refused here"
	record_scenario paced every_other_tick
	assert_steps 80 120
}

@test "system time that no tick meets goes to no other stack" {
	perf_allowed || skip "perf events are refused here"
	record_scenario paced in_kernel_between_ticks
	assert_near "$(seconds_under receive)" "$(jq '.[0]' steps.json)" 20
	assert_near "$(seconds_under send_on)" "$(jq '.[2]' steps.json)" 20
	assert_near "$(report_field .seconds)" 3 5
}

@test "without perf events, time in step with the tick has that cause and no stack" {
	local scenario
	for scenario in between_ticks every_other_tick; do
		LAUNCHER=deny_perf record_scenario paced "$scenario"
		assert_near "$(report_field .seconds)" 3 5
		# A round that is held up starts late, and its ticks may then count.
		assert_share '^\[unattributed\];\[in step with the tick\]' 75 100
	done
	assert_share ';run_rounds;' 80 100 --all-ticks
}

@test "without perf events, a server that wakes at random keeps its stacks" {
	LAUNCHER=deny_perf record_scenario paced at_random
	assert_steps 65 135
	assert_share ';run_rounds' 90 100
}

keep_machine_busy() {
	for _ in $(seq $(($(nproc) + 1))); do
		background sh -c 'while :; do :; done'
	done
}

@test "on a busy machine that server keeps its stacks, and with perf events each step gets its share" {
	keep_machine_busy
	LAUNCHER=deny_perf record_scenario paced at_random_for_any_time
	assert_share ';run_rounds' 90 100
	assert_steps 50 160
	perf_allowed || skip "perf events are refused here"
	record_scenario paced at_random
	assert_steps 70 130
}

@test "200 lightly used threads get as much as one that does the same work, with either engine" {
	local launcher
	for launcher in env deny_perf; do
		LAUNCHER=$launcher record_scenario paced pool_beside_one
		# About 600 ticks meet the pool, so its standard error is 4%.
		assert_near "$(seconds_under receive)" "$(jq '.[0]' steps.json)" 20
		assert_near "$(seconds_under transform)" "$(jq '.[1]' steps.json)" 20
	done
}

@test "a 50/30/20 split holds on a busy machine, with either engine" {
	local engine margin
	keep_machine_busy
	for engine in auto timer; do
		record_scenario "PSAMP_ENGINE=$engine" known_costs split
		# Ticks then fall at random, with a standard error of up to 50 / sqrt(samples) points.
		margin=$(report_field 'if .processes[0].engine == "perf" then 2.5 else 200 / (.samples | sqrt) end')
		assert_split 100 "$margin"
	done
}

@test "a thread that is preempted all the time keeps its shares, and the switches are not ours" {
	perf_allowed || skip "perf events are refused here"
	local cpu placed margin
	cpu=$(first_allowed_cpu)
	background taskset -c "$cpu" "$WORKLOADS/known_costs" naps_for_ever
	as_user taskset -c "$cpu" env "LD_PRELOAD=$LIBPSAMP" "$WORKLOADS/known_costs" split
	placed=$(stack_share ';split;') margin=$(report_field '200 / (.samples | sqrt)')
	assert_between "$placed" 50 100
	assert_split "$placed" "$margin"
	assert_share '\[recorder\]' 0 2
	assert_share '\[end of thread\]' 0 3
}
