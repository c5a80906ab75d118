#!/usr/bin/env bats
# PSAMP_MAX_TOTAL: the folder stays under its cap, and only what may go is removed.
#
# Needs: python3

load ../support/common
load ../support/scenario
load ../stores/store

CAPPED=(env "LD_PRELOAD=$LIBPSAMP" PSAMP_FREQ=4000 PSAMP_MAX_TOTAL=1M)

# Each worker of 40 ms leaves about 50 KB, and saved names take 300 to 700 KB.
recycle() {
	"${CAPPED[@]}" "$WORKLOADS/recycler" "$@"
}

folder_kb() {
	du -sk psamp.data 2>/dev/null | cut -f1
}

# watched CMD...: runs CMD with its output in ./out, and fails if the folder ever exceeds 1 MB.
watched() {
	local size most=0 pid
	background "$@" >out
	pid=$!
	while kill -0 "$pid" 2>/dev/null; do
		size=$(folder_kb)
		most=$((${size:-0} > most ? size : most))
		sleep 0.02
	done
	wait "$pid"
	assert_between "$most" 300 1024
	assert_between "$(folder_kb)" 0 1024
}

has_log_of() {
	compgen -G "psamp.data/$1-*.psamp" >/dev/null
}

@test "recycled workers stay under the cap, and what is kept and what went add up" {
	local ending
	for ending in exit exec; do
		rm -rf psamp.data
		watched "${AS_USER[@]}" "${CAPPED[@]}" "$WORKLOADS/recycler" 32 2 40 "$ending"
		assert_report '.removed_logs >= 10 and .named_frames > 0.99'
		assert_near "$(report_field '.seconds + .removed_cpu_seconds')" "$(<out)" 10
		assert_report '.processes[0].state == "exited" and .processes[0].start_seconds == 0'
	done
	assert_contains "$(psym report 2>&1)" "cap removed $(report_field .removed_logs) logs"
	psym pack -o kept.pack
	assert_equal "$(report_field .removed_logs kept.pack)" "$(report_field .removed_logs)"
}

@test "the logs of killed workers go too, also where perf events are refused" {
	# Each claims 24 KB, so at most 42 fit.
	watched deny_perf "${CAPPED[@]}" "$WORKLOADS/recycler" 60 2 80 kill
	assert_report '.removed_logs >= 10 and .lost == 0'
}

@test "workers that a root master starts as another user make room for themselves" {
	needs_root
	env "LD_PRELOAD=$LIBPSAMP" PSAMP_FREQ=4000 PSAMP_MAX_TOTAL=3M "$WORKLOADS/recycler" 24 1 150 nobody >out
	assert_between "$(folder_kb)" 1024 3072
	assert_report '.removed_logs > 0 and .lost == 0 and .named_frames > 0.99'
	assert_near "$(report_field '.seconds + .removed_cpu_seconds')" "$(<out)" 5
}

@test "the oldest logs go first, whatever their run" {
	local i
	for i in 1 2 3 4 5 6 7 8; do
		PSAMP_SAVE_NAMES=off recycle 1 1 150 exit
		report_field '.processes[1].pid' >>pids
	done
	report_field '.processes[] | select(.cpu_seconds > 0.03).pid' --all-runs >kept
	assert_between "$(wc -l <kept)" 2 7
	assert_equal "$(<kept)" "$(tail -n "$(wc -l <kept)" pids)"
	assert_contains "$(psym report 2>&1)" "ended before this recording"
}

@test "no file that is not ours is removed or counted" {
	preloaded PSAMP_DIR=other true
	mkdir -p psamp.data/{symbols,kept}
	cp other/*.psamp psamp.data/kept/
	cp other/*.psamp psamp.data/baseline.psamp
	ln -s "$PWD"/other/*.psamp psamp.data/link-1-0123abcd.psamp
	head -c 2M /dev/zero | tee psamp.data/notes.txt >psamp.data/symbols/libmine.elf
	echo mine >psamp.data/text-2-0123abcd.psamp
	mkfifo psamp.data/pipe-3-0123abcd.psamp
	find psamp.data other ! -type d >ours
	xargs touch -h -d yesterday <ours
	recycle 12 1 40 exit
	xargs ls -L <ours
	assert_report '.removed_logs >= 4 and .lost == 0'
}

@test "a backup by hard links leaves the cap in force" {
	local i
	for i in 1 2 3; do
		recycle 4 1 40 exit
		cp -al psamp.data "backup$i"
	done
	assert_between "$(folder_kb)" 0 1024
}

@test "the log of a running process stays, however old, until it is killed" {
	background "${CAPPED[@]}" sleep 100
	wait_until has_log_of sleep
	touch -d '1 week ago' psamp.data/sleep-*
	recycle 8 1 40 exit
	has_log_of sleep
	kill -KILL "$!"
	wait "$!" || true
	recycle 8 1 40 exit
	run ! has_log_of sleep
}

@test "a process in another container is told from a killed one" {
	unshare -Urpf true 2>/dev/null || skip "user namespaces are forbidden here"
	background unshare -Urpf --kill-child "${CAPPED[@]}" sleep 100
	wait_until has_log_of sleep
	recycle 8 1 40 exit
	has_log_of sleep
	kill -KILL "$!"
	wait_until flock -n psamp.data/sleep-* true
	recycle 8 1 40 exit
	run ! has_log_of sleep
}

@test "running processes that fill the folder count what they lose" {
	watched "${CAPPED[@]}" "$WORKLOADS/recycler" 1 1 500 exit
	assert_report '.lost > 0 and .samples > 100'
	assert_contains "$(psym report 2>&1)" "had filled PSAMP_MAX_TOTAL"
}

@test "with rotation, running processes that fill the folder keep their latest samples" {
	watched "${CAPPED[@]}" PSAMP_ROTATE=on "$WORKLOADS/recycler" 3 3 400 exit
	assert_report '.lost < 50 and .coverage.rotated_cpu_seconds + .removed_cpu_seconds > 0.5'
	assert_share ';serve;work' 1 100
	assert_contains "$(psym report 2>&1)" "rotated out"
	assert_lacks "$(psym report 2>&1)" PSAMP_MAX_SIZE
	assert_lacks "$(psym report 2>&1)" damage
}

@test "saved names go with the last log that needs them, and no sooner" {
	local i
	{
		printf 'void padding_%0200d(void) {}\n' {1..600}
		cat "$ROOT/tests/workloads/exact_time.c"
	} >app.c
	gcc -O2 -c app.c
	for i in 10 11 12 13 14 15 16 17 18 19 20 21; do
		gcc app.o -o "app$i" "-Wl,--build-id=0xabcdef$i"
		"${CAPPED[@]}" "./app$i" 1 40 0 0
		rm "app$i"
	done
	assert_between "$(folder_kb)" 0 1024
	assert_report '.removed_logs > 0 and .runs > 1 and .named_frames > 0.99' --all-runs
	assert_report '.runs == ([.functions[] | select(.name == "hot")] | length)' --all-runs
	assert_equal "$(find psamp.data/symbols -name 'abcdef*' | wc -l)" "$(report_field .runs --all-runs)"
}

@test "the names of generated code go with their log" {
	needs_x86
	"${CAPPED[@]}" "$WORKLOADS/log_troubles" generates_code w
	rm "$(readlink map)"
	compgen -G 'psamp.data/symbols/log_troubles-*.map'
	recycle 8 1 40 exit
	assert_equal "$(find psamp.data -name 'log_troubles*')" ""
}

@test "a folder can be read while logs are being removed" {
	background "${CAPPED[@]}" "$WORKLOADS/recycler" 60 1 20 exit
	wait_until psym report
	while kill -0 "$!" 2>/dev/null; do
		assert_report '.seconds < 1 and all(.notices[]; .code != "damaged")'
	done
}

@test "push says when logs went before they were sent, and sends no time twice" {
	recycle 2 1 40 exit >first
	run -0 psym push --to sent --service shop
	assert_lacks "$output" removed
	recycle 12 1 40 exit
	run -0 psym push --to sent --service shop
	assert_contains "$output" "removed from psamp.data before they were sent"
	read_profiles sent/*
	assert_near "$(delivered cpu)" "$(<first) + $(report_field .seconds)" 5
}

@test "without rotation, or with the cap off, the folder has none" {
	preloaded true
	preloaded PSAMP_ROTATE=on PSAMP_MAX_TOTAL=off true
	[ ! -e psamp.data/.psamp-total ]
	preloaded PSAMP_ROTATE=on true
	[ -e psamp.data/.psamp-total ]
}
