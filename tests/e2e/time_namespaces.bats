#!/usr/bin/env bats
# Programs, and psym, whose monotonic clock is not the machine's.
#
# Needs: node

load ../support/common
load ../support/names

setup() {
	common_setup
	local why
	why=$(as_user unshare -rT --monotonic 1 -f true 2>&1) ||
		skip "this machine forbids time namespaces: $why"
	# No clock may be set to before its start.
	SHIFTS=(-$(($(cut -d. -f1 /proc/uptime) * 3 / 4)) 100000)
}

# assert_recording PERCENT CMD...: runs it, and checks that its recording took no longer than it
# did, and that at least PERCENT of it is in add_up_order, or before and after.
assert_recording() {
	local began=$EPOCHREALTIME
	rm -rf psamp.data
	as_user "${@:2}"
	assert_report ".elapsed_seconds < $EPOCHREALTIME - $began and .elapsed_seconds >= 0.29
		and .seconds > 0.29"
	assert_share ';add_up_order|;(before|after);compute' "$1" 100
	assert_share ';add_up_order|;(before|after);compute' "$1" 100 --from 0.05s --to 1000s
}

@test "a recording inside a time namespace has its true length, with and without a duration" {
	for shift in "${SHIFTS[@]}"; do
		for duration in "" PSAMP_DURATION=1000s; do
			assert_recording 85 unshare -rT --monotonic "$shift" -f \
				env $duration "LD_PRELOAD=$LIBPSAMP" "$WORKLOADS/errand" 300
		done
	done
}

@test "a duration holds for a child that enters a time namespace" {
	for shift in "${SHIFTS[@]}"; do
		for refusal in "" deny_perf; do
			assert_recording 80 $refusal psym record --duration 1000s \
				unshare -rT --monotonic "$shift" -f "$WORKLOADS/errand" 300
		done
	done
}

@test "a program that enters a time namespace by fork or setns keeps its clock" {
	for shift in "${SHIFTS[@]}"; do
		for how in fork setns; do
			assert_recording 85 unshare -r psym record --duration 1000s \
				"$WORKLOADS/time_shift" "$how" "$shift" 200
			assert_share ';after;compute' 38 58
		done
	done
}

@test "psym records from outside, whether it or its target is in a time namespace" {
	perf_allowed || does_not_apply "perf events are refused on this machine"
	for shift in "${SHIFTS[@]}"; do
		local shifted=(unshare -rT --monotonic "$shift" -f)
		assert_recording 80 "${shifted[@]}" psym record --outside "$WORKLOADS/errand" 300
		assert_recording 80 psym record --outside "${shifted[@]}" "$WORKLOADS/errand" 300
	done
}

@test "psym start and psym stop reach a service in another time namespace" {
	for shift in "${SHIFTS[@]}"; do
		rm -rf psamp.data
		local began=$EPOCHREALTIME
		background "${AS_USER[@]}" "LD_PRELOAD=$LIBPSAMP" PSAMP_PAUSED=on \
			unshare -rT --monotonic "$shift" -f "$WORKLOADS/errand" 999000
		wait_until as_user psym start
		wait_until assert_report '.samples > 100'
		as_user psym stop
		wait_until assert_report '.coverage.paused_cpu_seconds > 0.3'
		kill -KILL -- "-$!"
		assert_report ".elapsed_seconds < $EPOCHREALTIME - $began"
		assert_share ';add_up_order' 70 100
	done
}

@test "a jitdump that was written in a time namespace names code that Node keeps replacing" {
	cp "$NAMES/replacing.js" .
	for how in "" $(perf_allowed && echo --outside); do
		rm -rf psamp.data
		as_user psym record ${how:+"$how"} unshare -rT --monotonic 100000 -f "$(command -v node)" \
			--perf-prof --interpreted-frames-native-stack --expose-gc replacing.js
		assert_share ';caller[0-9]+;generated[0-9]+' 10 100
		psym export --format folded >stacks
		run -1 grep -P ';caller(\d+);generated(?!\1\b)' stacks
	done
}
