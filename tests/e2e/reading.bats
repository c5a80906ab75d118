#!/usr/bin/env bats
# Finding, choosing and merging recordings, and what psym says about bad ones.
#
# Core test
load ../support/common

# poke FILE OFFSET BYTES
poke() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "the latest run is read unless another is asked for" {
	write_logs psamp.data <<-EOF
		log run=0xbb00000000000000 comm=new start_ms=5000
		sample count=2
		log run=0xaa00000000000000 comm=old
		sample count=1
		log run=0xaa00000000000000 comm=late pid=101 start_ms=9000
		sample count=4
	EOF
	assert_report '.samples == 2'
	assert_report '.samples == 5' --run aa
	assert_report '.samples == 7 and .runs == 2' --all-runs
	run -0 --separate-stderr psym export --format folded
	# shellcheck disable=SC2154 # set by run
	assert_contains "$stderr" "holds 2 runs; this is the latest"
	run -1 psym report --comm old
	assert_contains "$output" "--all-runs"
	run -1 psym report --run cc
	assert_contains "$output" "bb000000 (new), aa000000 (old)"
}

@test "a descendant whose environment was cleared joins its parent's run" {
	write_logs psamp.data <<-EOF
		log run=1 pid=10 flags=1 end_ms=100
		log run=2 pid=11 parent=10 flags=1 start_ms=10 state=2
		log run=3 pid=11 parent=1 flags=1 start_ms=11
		log run=4 pid=12 parent=10 flags=1 start_ms=20 namespace=7
		log run=5 pid=13 parent=10 flags=1 start_ms=200
	EOF
	assert_report '[.processes[].run[-1:]] == ["1", "1", "1", "4", "5"]' --all-runs
}

@test "folders, single logs and packs merge into one profile" {
	write_logs a <<<$'log run=1\nsample stack=main;work count=1'
	write_logs b <<<$'log run=2\nsample stack=main;work count=2'
	write_logs c <<<$'log run=3\nsample stack=main;work count=4'
	psym pack b c -o bc.pack
	assert_equal "$(psym export --format folded a b c/*.psamp)" "main;work 7000"
	rm -r b c
	assert_equal "$(psym export --format folded a bc.pack)" "main;work 7000"
}

@test "logs in a user's subfolder are found" {
	write_logs psamp.data <<<$'log pid=1\nsample count=1\nlog pid=2\nsample stack=worker count=2'
	mkdir psamp.data/uid-33
	mv psamp.data/log-2-* psamp.data/uid-33
	assert_report '.samples == 3 and .named_frames == 1'
	assert_report '.functions[0].name == "worker"' psamp.data/uid-33/*.psamp
}

@test "a cut log is read up to the cut, and every command says where it is" {
	write_logs psamp.data <<<$'log cpu_ms=100\nsample count=100'
	truncate -s -83 psamp.data/*.psamp # ten samples of 8 bytes, and part of one
	cut="is cut at byte $(stat -c %s psamp.data/*.psamp)"
	assert_report '.samples == 89 and .seconds == 0.1'
	assert_contains "$(psym report)" "$cut"
	assert_contains "$(psym dump 2>&1 >/dev/null)" "$cut"
	assert_contains "$(psym export --format folded 2>&1 >/dev/null)" "$cut"
}

@test "a missing or empty folder, a wrong file and a newer format each get their own message" {
	run -1 psym report
	assert_contains "$output" "cannot open psamp.data: No such file"
	mkdir psamp.data
	run -1 psym report
	assert_contains "$output" "psamp.data holds no recording"
	run -1 psym report "$PSYM"
	assert_contains "$output" "it is a program"
	echo PERFILE2.... >perf.data
	run -1 psym report perf.data
	assert_contains "$output" "it is perf's"
	mkfifo pipe
	run -1 psym report pipe
	assert_contains "$output" "not a regular file"
	write_logs psamp.data <<<log
	poke psamp.data/*.psamp 8 '\x04'
	run -1 psym report
	assert_contains "$output" "has log format 4, and this psym reads up to 3"
}

@test "a bad file in a folder is named and hides no other" {
	write_logs psamp.data <<<$'log\nsample count=3'
	echo junk >psamp.data/junk.psamp
	head -c 100 psamp.data/log*.psamp >psamp.data/short.psamp
	touch psamp.data/starting.psamp
	ln -s . psamp.data/loop
	assert_report '.samples == 3 and ([.notices[] | select(.code == "unreadable")] | length) == 2'
	assert_contains "$(psym report)" "short.psamp is cut at byte 100, inside its header"
}

@test "another user's log is refused with the remedy" {
	write_logs psamp.data <<<log
	chmod 0 psamp.data/*.psamp
	run -1 as_user psym report
	assert_contains "$output" "run psym as their owner or root"
}

@test "what is past a limit is refused within 100 MB" {
	write_logs deep <<<"log"$'\n'"sample stack=$(printf 'f;%.0s' {1..2049})"
	write_logs heavy <<<$'log\nsample count=9 weight=1000000000000'
	write_logs segments <<<log
	poke segments/*.psamp 16 '\0\0\1\0\0\0\0\0\xff\xff\xff\xff'
	capped() (ulimit -v 100000 && psym report "$1")
	run -0 capped deep
	assert_contains "$output" "past the limit of 2,048 frames"
	run -1 capped heavy
	assert_contains "$output" "more than the limit of 2^62"
	run -1 capped segments
	assert_contains "$output" "more than 65,536 segments"
}

@test "a million samples are reported within 200 MB of address space" {
	synth_logs psamp.data samples=1000000 stacks=50000 threads=16
	ulimit -v 200000
	assert_report '.samples == 1000000 and .seconds == 1000'
}

@test "running out of memory is an error with a remedy" {
	synth_logs psamp.data samples=600000 stacks=600000 functions=10
	run -1 bash -c 'ulimit -v 60000 && psym report'
	assert_contains "$output" "out of memory"
}

@test "dump gives each record with its offset" {
	write_logs psamp.data <<<$'log pid=42\nsample stack=main;read syscall=0 count=2'
	assert_equal "$(psym dump --json | jq -r .kind | xargs)" \
		"header segment process thread event stack sample sample"
	assert_equal "$(psym dump --json | jq -s 'last | .offset + .size')" "$(stat -c %s psamp.data/*.psamp)"
	assert_contains "$(psym dump)" "time_us=2000 node=3 event=0 weight=1000000 activity=system cause=2 syscall=read"
	assert_equal "$(psym dump --headers --json | jq .pid)" 42
}

# kept_totals FOLDER EVENT...: by event, and by function of the recording's own programs, since libc
# differs by machine.
# shellcheck disable=SC2016 # $unit is jq's
kept_totals() {
	for event in "${@:2}"; do
		report_field '.unit as $unit | "\(.event): \(.samples) samples, \(.[$unit]) \($unit)",
			(.functions | map(select(.module == "kept" or .language == "python")) | sort_by(.name, .total_seconds)[] |
				"  \(.name) \(.["total_" + $unit])")' \
			--all-runs -e "$event" "$1"
	done
}

@test "a kept recording of format 1 still gives the same figures" {
	diff "$ROOT/tests/data/version1.txt" <(kept_totals "$ROOT/tests/data/version1" cpu page-faults alloc alloc-live wall)
	assert_report '[.threads[].label] | unique == ["", "helping"]' --run f307 "$ROOT/tests/data/version1"
	assert_report 'all(.processes[]; .damage == null) and any(.notices[]; .code == "rotated")' \
		"$ROOT/tests/data/version1"
}

# It is of workloads/locks.c with cpu and wall, of Python, and of Perl with a title.
@test "so does one of format 2" {
	local kept=$ROOT/tests/data/version2
	diff "$kept.txt" <(kept_totals "$kept" cpu wall)
	assert_report 'any(.functions[]; .name == "py::_find_and_load" and .total_seconds == 0.005)' \
		--frames all --all-runs -e cpu "$kept"
	assert_report '[.processes[] | .damage, .title] | unique == [null, "kept: titled"]' --all-runs "$kept"
	assert_report '.locks[] | select(.variable == "ledger_lock") | .seconds == 0.816214 and .held_seconds == 0.794986' \
		--locks --all-runs "$kept"
}

# It is of workloads/paced.c, in step with the tick and at random, and of jailed.c with a pool. A
# later psym may judge its ticks otherwise, but must find them all.
@test "so does one of format 3" {
	local kept=$ROOT/tests/data/version3
	assert_report '.samples == 473 and .seconds == 2.006664797 and (.processes | length) == 7' \
		--all-runs --all-ticks "$kept"
	assert_report 'all(.processes[]; .damage == null) and .coverage.causes[0].cause == "lockstep"' \
		--all-runs "$kept"
}

@test "a recording that is named beside its pack gets a warning" {
	write_logs psamp.data <<<$'log\nsample stack=main count=200'
	psym pack -o same.pack
	assert_report '.samples == 400 and [.notices[].code] == ["counted-twice"]' psamp.data same.pack
	assert_report '.notices == []' same.pack
}

@test "files made to be sent on hold the program's arguments only with --arguments" {
	write_logs psamp.data <<-EOF
		log command=./app%20--password=hunter2
		sample
	EOF
	for file in a.html a.svg a.speedscope.json a.json a.callgrind; do
		psym export -o "$file"
		grep -qF ./app "$file"
		run -1 grep hunter2 "$file"
		psym export --arguments -o "$file"
		grep -q hunter2 "$file"
	done
	psym diff psamp.data psamp.data -o diff.html
	psym report --json -o report.json
	run -1 grep hunter2 diff.html report.json
	assert_report '.processes[0].command == "./app --password=hunter2"'
	psym pack -o bare.pack
	assert_report '.samples == 1 and (.processes[0] | .command == "./app" and .host == "host")' bare.pack
	psym pack --arguments -o whole.pack
	assert_report '.processes[0].command == "./app --password=hunter2"' whole.pack
}

@test "a pack holds no arguments from behind damage either" {
	write_logs psamp.data <<<$'log command=./app%20--password=hunter2\nsample'
	log=$(echo psamp.data/*.psamp)
	cat "$log" <(printf '\0\4') "$log" >twice.psamp
	psym pack twice.psamp -o twice.pack
	tail -c +21 twice.pack | zstd -d >content
	grep -qaF ./app content
	run -1 grep -a hunter2 content
}
