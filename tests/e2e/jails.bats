#!/usr/bin/env bats
# Processes that are forked where they can make no file are recorded all the same.

load ../support/common
load ../support/scenario

# assert_workers [DIR]: the four workers' 0.8 s are there, with their stacks.
assert_workers() {
	assert_report '.lost == 0 and .seconds > 0.79 and .seconds < 1.2' "$@"
	assert_report '[.processes[] | select(.seconds > 0.19)] | length >= 4' "$@"
	assert_share '^[^[].*;worker;wander' 50 100 "$@"
	assert_lacks "$(psym report "$@" 2>&1)" damage
}

count_pools() {
	find psamp.data -name '*.psamp' -size +1M | wc -l
}

@test "workers that are forked in a chroot have their stacks, and leave nothing in it" {
	needs_root
	for scenario in changes_root has_a_child_change_root; do
		KEEP_ROOT=1 record_scenario jailed "$scenario"
		assert_workers
		rmdir empty
	done
}

@test "workers of a user who cannot reach the folder have their stacks" {
	needs_root
	mkdir -m 700 private
	KEEP_ROOT=1 record_scenario PSAMP_DIR=private/data jailed becomes_nobody
	assert_workers private/data
}

@test "workers that may open no file have their stacks, on either engine" {
	for engine in auto timer; do
		record_scenario "PSAMP_ENGINE=$engine" jailed forbids_opening
		assert_workers
	done
}

@test "workers that find no room in the pool still have their time, and the report says why" {
	record_scenario PSAMP_MAX_SIZE=8K jailed forbids_opening
	assert_report '.lost > 50 and .seconds > 0.79 and .seconds < 1.2'
	assert_contains "$(psym report)" "forked in a jail"
	psym pack -o all.pack
	assert_equal "$(report_field .seconds all.pack)" "$(report_field .seconds)"
}

@test "a thread that its sandbox allows no timer has its time, under that cause" {
	run -137 preloaded "$WORKLOADS/jailed" is_killed_without_timers
	assert_share ';\[no timer or event\]$' 25 60
	assert_share ';is_killed_without_timers;work' 30 75
}

@test "a process that can still make files leaves no pool" {
	record_scenario jailed stays_free
	assert_workers
	assert_equal "$(count_pools)" 0
}

@test "workers make a deleted folder anew, and do not write to its pool" {
	record_scenario jailed outlives_its_folder
	assert_workers
}

# bytes_read CMD...: what the command reads, from files or holes.
bytes_read() {
	# shellcheck disable=SC2016 # the inner shell expands these
	sh -c '"$@" >/dev/null 2>&1 && awk "/^rchar/ { print \$2 }" /proc/$$/io' sh "$@"
}

@test "no command reads the holes that confined processes leave, and a pack has none" {
	record_scenario jailed forbids_opening
	assert_equal "$(count_pools)" 2
	for command in report dump "export --format folded" "pack -o sparse.pack"; do
		# shellcheck disable=SC2086 # the command has several words
		assert_between "$(bytes_read psym $command)" 1 30000000
	done
	cp -r --sparse=never psamp.data filled
	psym pack filled -o filled.pack
	for pack in sparse.pack filled.pack; do
		assert_between "$(stat -c %s "$pack")" 1 "$(stat -c %s sparse.pack) * 1.1"
		assert_workers "$pack"
		assert_equal "$(psym export --format folded "$pack")" "$(psym export --format folded)"
	done
}
