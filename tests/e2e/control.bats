#!/usr/bin/env bats
# psamp.h: starting, stopping and labels. On a busy machine a CPU timer can be many ticks late, so
# amounts have wide margins; where samples may fall has none.
#
# Needs: g++ clang lld musl-tools python3

load ../support/common

# regions [NAME=VALUE]... -- ARG...: records the workload afresh and sets $inside_seconds.
regions() {
	local settings=() answer
	while [[ $1 != -- ]]; do
		settings+=("$1")
		shift
	done
	rm -rf psamp.data
	read -r answer inside_seconds < <(preloaded "${settings[@]}" "$WORKLOADS/regions" "${@:2}" | tac)
	assert_equal "$answer" 1
}

seconds_in() {
	report_field "[.functions[] | select(.name == \"$1\").total_seconds] | add // 0"
}

@test "a program that uses psamp.h links and runs without the library, and obeys it when preloaded" {
	local build
	for build in "gcc -pie -fPIE" "gcc -no-pie -fno-pie -flto" "g++ -x c++ -no-pie -fuse-ld=gold" \
		"clang -no-pie -fno-pie -fuse-ld=lld" "clang++ -x c++ -pie -fPIE -fuse-ld=lld"; do
		$build -O2 -Wall -Wextra -Werror -pthread -I"$ROOT/preload" "$ROOT/tests/workloads/regions.c" -o app
		assert_contains "answer $(./app window 1 1 1)" "answer 0 "
		rm -rf psamp.data
		assert_contains "answer $(preloaded ./app label 1 200000 1)" "answer 1 "
		assert_share 'main;inside' 80 100 --label inside
	done
}

@test "psamp.h suits static programs, musl and strict ISO C" {
	local build
	printf '%s\n' '#include "psamp.h"' \
		'int main(void) { return psamp_start() + psamp_label("x") + psamp_stop(); }' >app.c
	for build in "gcc -static -std=c89" "clang -static -std=c99 -fuse-ld=lld" musl-gcc \
		"g++ -static -x c++ -std=c++98 -Wold-style-cast"; do
		$build -pedantic -Wall -Wextra -Werror -Wl,--fatal-warnings -I"$ROOT/preload/abi" app.c -o app
		./app
	done
}

@test "a label that changes every 200 microseconds stays with its own code, on both engines" {
	local engine
	for engine in auto timer; do
		regions PSAMP_ENGINE=$engine -- label 2000 200 200
		assert_share ';inside' 95 100 --label inside
		assert_share ';outside' 0 0 --label inside
		assert_share ';inside' 0 0 --label outside
	done
}

@test "samples that wait in a ring keep the label under which they were taken" {
	regions -- label 3 200000 200000
	assert_share ';outside' 0 0 --label inside
	assert_share ';inside' 0 0 --label outside
	assert_share ';inside' 80 100 --label inside
	assert_near "$(report_field .seconds --label inside)" "$inside_seconds" 25
}

@test "a long label is cut between characters" {
	preloaded "$WORKLOADS/regions" text "$(printf 'é%.0s' {1..40})"
	assert_share ';inside' 80 100 --label "$(printf 'é%.0s' {1..31})"
}

@test "only the time between psamp_start and psamp_stop is recorded, on both engines" {
	local engine
	for engine in auto timer; do
		regions PSAMP_ENGINE=$engine PSAMP_PAUSED=on -- window 2 300000 150000
		assert_share ';outside' 0 0
		assert_near "$(report_field .seconds)" "$inside_seconds" 15
		assert_near "$(seconds_in inside)" "$inside_seconds" 30
	done
}

@test "windows far shorter than a sample's period add up to their time, on both engines" {
	local engine
	for engine in auto timer; do
		regions PSAMP_ENGINE=$engine PSAMP_PAUSED=on -- window 4000 300 100
		assert_share ';outside' 0 0
		assert_near "$(seconds_in inside)" "$inside_seconds" 35
	done
}

@test "psamp_stop stops every thread, and a label belongs to one" {
	regions PSAMP_PAUSED=on -- window 1 300000 200000 1
	assert_share ';bystander' 25 100
	assert_share ';late_bystander' 0 0
	regions -- label 1 200000 1 1
	assert_share bystander 0 0 --label inside
}

@test "a program that never calls psamp_start leaves no sample under PSAMP_PAUSED" {
	preloaded PSAMP_PAUSED=on "$WORKLOADS/exact_time" 1 50 0 0
	assert_report '.samples == 0 and .coverage.paused_cpu_seconds > 0.04'
}

@test "other languages reach the calls by name" {
	preloaded PSAMP_PAUSED=on /usr/bin/python3 -c '
import ctypes, os
recorder = ctypes.CDLL(None)
assert recorder.psamp_start() == recorder.psamp_label(b"sum") == 1
sum(range(3 * 10**7))
assert recorder.psamp_stop() == 1 and os.confstr("CS_PATH")'
	assert_share "py::<module>" 80 100 --label sum
}
