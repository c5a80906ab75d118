#!/usr/bin/env bats
# No sample that was taken is lost, and trouble with the log never reaches the host.
#
# Core test

load ../support/common
load ../support/scenario

has_log() {
	[[ $(psym dump --headers) ]]
}

@test "a process killed with SIGKILL keeps its samples" {
	for ms in 40 400; do
		run -137 preloaded "$WORKLOADS/host_tasks" killed "$ms"
		assert_between "$(report_field '.functions[] | select(.name == "work").total_seconds')" \
			"$ms / 1000 * 0.85 - 0.02" "$ms / 1000 + 0.01"
	done
}

@test "SIGKILL at any moment leaves a log that reads to its end" {
	local samples=0
	RANDOM=7
	for ((kill = 0; kill < ${KILLS:-40}; kill++)); do
		rm -rf psamp.data
		LD_PRELOAD=$LIBPSAMP PSAMP_FREQ=10000 PSAMP_MAX_SIZE=8K PSAMP_ROTATE=$((kill % 2)) \
			"$WORKLOADS/host_tasks" exits_while_threads_run >/dev/null &
		wait_until has_log
		sleep "0.0$((RANDOM % 1000))"
		kill -KILL "$!" 2>/dev/null || true
		wait "$!" 2>/dev/null || true
		run -0 psym report
		assert_lacks "$output" damage
		samples=$((samples + $(report_field .samples --names-only)))
	done
	((samples > 0))
}

@test "PSAMP_MAX_SIZE caps the log, and the report counts the rest" {
	record_scenario PSAMP_MAX_SIZE=4K PSAMP_FREQ=4000 known_costs long_then_last
	assert_equal "$(($(cat psamp.data/*.psamp | wc -c) <= 4096))" 1
	assert_report '.samples > 100 and .lost > 100 and .seconds > 2.4'
	assert_contains "$(psym report)" PSAMP_MAX_SIZE
}

@test "rotation keeps the latest samples within the cap" {
	record_scenario PSAMP_MAX_SIZE=4K PSAMP_ROTATE=on PSAMP_FREQ=4000 known_costs long_then_last
	assert_equal "$(($(cat psamp.data/*.psamp | wc -c) <= 4096))" 1
	assert_report '.lost == 0 and .samples > 0 and .seconds < 2'
	assert_share ';last;work' 3 100
}

@test "a full disk costs later samples only, and they are counted" {
	unshare -Urm true 2>/dev/null || skip "user namespaces are forbidden here"
	mkdir disk
	# shellcheck disable=SC2016 # the inner shell expands these
	run -0 unshare -Urm sh -ec '
		mount -t tmpfs -o size=4k none disk
		LD_PRELOAD=$1 PSAMP_DIR=disk PSAMP_FREQ=4000 "$2" long_then_last
		cp -r disk psamp.data' sh "$LIBPSAMP" "$WORKLOADS/known_costs"
	assert_equal "$output" ok
	assert_report '.samples > 100 and .lost > 100 and .seconds > 2.4'
	assert_contains "$(psym report)" "the disk was full"
}

@test "processes that a full disk left without a log are counted, in their own run" {
	unshare -Urm true 2>/dev/null || skip "user namespaces are forbidden here"
	mkdir disk
	# shellcheck disable=SC2016 # the inner shell expands these
	run -0 unshare -Urm sh -ec '
		mount -t tmpfs -o size=4k none disk
		LD_PRELOAD=$1 PSAMP_DIR=disk sh -c "/bin/true; /bin/true; /bin/true; exit"
		cp -r disk psamp.data' sh "$LIBPSAMP"
	assert_report '.lost_logs == 3'
	run -0 psym report
	assert_contains "$output" "3 processes left no log"
	assert_lacks "$output" "none lost"
	preloaded true
	assert_report '.lost_logs == 0'
}

@test "renaming the folder during a run loses no sample and no name" {
	record_scenario log_troubles renames_folder
	assert_report '.lost == 0'
	assert_share ';fill_log;wander' 85 100
	assert_contains "$(ls psamp.data/symbols)" .elf
}

@test "a log that cannot grow because it was deleted does not blame the disk" {
	run -0 preloaded "$WORKLOADS/log_troubles" deletes_log
	assert_contains "$(psym report kept)" "the log was deleted"
}

@test "lines that an earlier process left in the perf map name nothing, and new ones do" {
	needs_x86
	for mode in a w; do
		rm -rf psamp.data
		run -0 psym record -- "$WORKLOADS/log_troubles" leaves_map "$mode"
		rm -f "$(readlink map)" map
		assert_share 'stale_name' 0 0
		assert_share 'fresh_name' 25 75
	done
}

@test "a limit on file size raises no signal" {
	run -0 prlimit --fsize=6000 env "LD_PRELOAD=$LIBPSAMP" PSAMP_FREQ=4000 "$WORKLOADS/known_costs" long_then_last
	assert_report '.samples > 100 and .lost > 0'
	assert_contains "$(psym report)" "raise ulimit -f"
}

@test "emptying or deleting the log does not hurt the host" {
	for harm in "truncate -s 0" rm; do
		rm -rf psamp.data
		LD_PRELOAD=$LIBPSAMP PSAMP_FREQ=4000 "$WORKLOADS/known_costs" first_then_last >out &
		wait_until has_log
		sleep 0.1
		$harm psamp.data/*.psamp
		wait "$!"
		assert_equal "$(<out)" ok
	done
}

@test "logs are private and hold no environment" {
	record_scenario SECRET=swordfish host_tasks just_work
	assert_equal "$(find psamp.data -type f -perm /077)" ""
	run -1 grep -r swordfish psamp.data
}

@test "planted symlinks are not followed" {
	needs_root
	mkdir target
	as_user ln -s target psamp.data
	run -0 preloaded true
	assert_contains "$output" "symbolic link"
	as_user mkdir shared
	as_user ln -s ../target shared/symbols
	preloaded PSAMP_DIR=shared "$WORKLOADS/host_tasks" just_work
	assert_equal "$(ls target)" ""
}

@test "a process that exits at once leaves one page and nothing else" {
	preloaded true
	assert_equal "$(find psamp.data -type f -printf '%s\n')" 4096
}
