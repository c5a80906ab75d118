#!/usr/bin/env bats
# psym report on written logs, whose every figure is known.
#
# Core test
load ../support/common

two_processes() {
	write_logs psamp.data <<-EOF
		log pid=10 comm=server command=./server%20--fast cpu_ms=1000 flags=1
		sample stack=main;serve;parse count=400
		sample stack=main;serve;reply;send syscall=1 count=200
		sample stack=main;load;parse count=100
		thread id=1 tid=11 name=flusher label=nightly
		sample thread=1 stack=start;flush;flush;flush count=300
		log pid=20 parent=10 comm=helper cpu_ms=250 start_ms=100
		sample stack=main;zip count=250
	EOF
}

# function_field NAME FIELD [ARG]...
function_field() {
	report_field ".functions[] | select(.name == \"$1\").$2" "${@:3}"
}

# Runs psym with single spaces in its output.
squeezed() {
	psym "$@" | sed 's/^ *//; s/  */ /g'
}

@test "the report gives the command, times, quality, functions, path and next steps" {
	two_processes
	run -0 squeezed report
	assert_contains "$output" "Command ./server --fast"
	assert_contains "$output" "2 processes, 3 threads sampled"
	assert_contains "$output" "CPU 1.250 s: 1.050 s user, 0.200 s system"
	assert_contains "$output" "100.0% complete stacks, 100.0% named frames, 100.0% of CPU time"
	assert_contains "$output" "0.500 s 40.0% 0.500 s 40.0% parse"
	assert_contains "$output" "0.200 s 16.0% 0.200 s 16.0% send"
	assert_contains "$output" $'path\n0.950 s 76.0% main\n0.600 s 48.0% serve\n0.400 s 32.0% parse'
	assert_contains "$output" "0.300 s 24.0% nightly"
	assert_contains "$output" "psym report --callers --focus parse"
	assert_lacks "$output" "warning"
}

@test "the report of a large recording fits two screens" {
	synth_logs psamp.data samples=50000 stacks=300 processes=40 threads=20 depth=100
	run -0 psym report
	assert_between "$(wc -l <<<"$output")" 30 90
	assert_between "$(wc -L <<<"$output")" 40 120
}

@test "the JSON report has exact totals, and counts a recursive function once" {
	two_processes
	assert_report '.samples == 1250 and .lost == 0 and .seconds == 1.25 and .user_seconds == 1.05
		and .system_seconds == 0.2 and .complete_stacks == 1 and .named_frames == 1'
	assert_report '[.processes[] | [.pid, .comm, .engine]] == [[10, "server", "perf"], [20, "helper", "perf"]]'
	assert_report '([.functions[].self_seconds] | add * 1000 | round) == 1250'
	assert_equal "$(function_field flush total_seconds)" 0.3
	assert_equal "$(function_field send system_seconds)" 0.2
}

@test "callers and callees are trees, heaviest first" {
	two_processes
	run -0 squeezed report --focus parse --callers
	assert_contains "$output" $'parse\n0.400 s 80.0% serve\n0.400 s 80.0% main\n0.100 s 20.0% load'
	assert_report '.callees[0].callees | map([.name, .seconds]) == [["parse", 0.4], ["reply", 0.2]]' \
		--focus serve --callees
	assert_report '.callers[0] | .seconds == 0.3 and .callers[0].name == "start"' --focus flush --callers
}

@test "each filter keeps exactly its samples" {
	two_processes
	while read -r samples filter; do
		read -ra words <<<"$filter"
		assert_equal "$filter: $(report_field .samples "${words[@]}")" "$filter: $samples"
	done <<-EOF
		250 --pid 20
		1250 --pid 20 --pid 10
		1000 --comm serv*
		300 --tid 11
		300 --thread flusher
		300 --label nightly
		500 --focus parse
		400 --focus parse --ignore load
		200 --focus [system]
		100 --pid 20 --from 150ms --to 250ms
		101 --last 100ms
	EOF
}

@test "a filter that matches nothing says what is near" {
	two_processes
	run -1 psym report --focus prase
	assert_contains "$output" "did you mean parse?"
	run -1 psym report --comm sever
	assert_contains "$output" "did you mean server?"
	run -1 psym report --pid 77
	assert_contains "$output" "10 (server), 20 (helper)"
	run -1 psym report --label nigthly
	assert_contains "$output" "did you mean nightly?"
	run -1 psym report --from 1m
	assert_contains "$output" "ends after 0.700 s"
	run -1 psym report -e wall
	assert_contains "$output" "it has cpu"
}

@test "CPU time without samples is unattributed, also that of children without a log" {
	write_logs psamp.data <<-EOF
		log pid=10 flags=1 cpu_ms=100 system_ms=30 children_ms=500
		sample count=60
		log pid=11 parent=10 start_ms=1 cpu_ms=200
	EOF
	assert_report '.seconds == 0.6 and .unattributed_seconds == 0.54 and .samples == 60
		and .system_seconds == 0.03 and .complete_stacks == 1'
	assert_report '.seconds == 0.1' --pid 10
	assert_report '.seconds == 0.06' --focus main
	assert_contains "$(psym report)" "children that left no log"
	assert_contains "$(psym export --format folded)" "[unattributed];[children outside their logs] 300000"
}

@test "time before an exec counts once, and time outside a window not at all" {
	write_logs psamp.data <<-EOF
		log pid=10 comm=sh flags=1 state=2 cpu_ms=100
		log pid=10 comm=app start_ms=100 cpu_ms=300
		log pid=11 start_ms=101 cpu_ms=900 begin_ms=500 paused_ms=350 flags=4
		log pid=11 comm=reused start_ms=200 cpu_ms=1000
	EOF
	assert_report '[.processes[].cpu_seconds] == [0.1, 0.2, 0.05, 1]'
}

@test "the report says why the timer engine was used, and what was lost" {
	write_logs psamp.data <<-EOF
		log engine=2 reason=3 lost0=7 lost1=5
		sample count=100
	EOF
	run -0 psym report
	assert_contains "$output" "the timer engine was used: a seccomp filter"
	assert_contains "$output" "7 samples were lost: the log reached PSAMP_MAX_SIZE"
	assert_contains "$output" "5 samples were lost: the log could not grow"
	assert_report '.lost == 12 and .processes[0].engine == "timer"'
}

@test "broken stacks and missing names are measured, each with a remedy" {
	write_logs psamp.data <<-EOF
		log unwinder=3
		sample stack=main;? count=150
		sample stack=[truncated];asm;leaf count=50
	EOF
	assert_report '.complete_stacks == 0.75 and .named_frames == 0.625'
	assert_report '[.notices[].code] == ["no-libunwind", "truncated", "generated-code"]
		and all(.notices[]; .remedy != null)'
	assert_contains "$(psym report)" "25.0% of stacks are incomplete; most stop at asm"
}

@test "wall time is split by activity, thread and system call" {
	write_logs psamp.data <<-EOF
		log
		event name=wall
		sample stack=main;sleep activity=3 syscall=230 weight=600 step_ms=600
		sample stack=main;work count=250
		sample stack=main;work activity=2 weight=50 step_ms=50
		sample stack=main;save;put syscall=1 weight=30 step_ms=30
		sample stack=main;save;put activity=3 syscall=1 weight=70 step_ms=70
	EOF
	assert_report '[.seconds, .user_seconds, .system_seconds, .runnable_seconds, .blocked_seconds]
		== [1, 0.25, 0.03, 0.05, 0.67]'
	assert_report '.blocked_seconds == 0.07' --focus save
	assert_report '.seconds == 0.2 and .blocked_seconds == 0.2' --from 100ms --to 300ms
	assert_report '.syscalls[1] | .name == "write" and .on_cpu_seconds == 0.03
		and .off_cpu_seconds == 0.07 and .stacks[0].frames == ["put", "save", "main"]' --syscalls
	assert_contains "$(squeezed report --syscalls)" "0.030 s 0.070 s put <- save <- main"
	run -0 psym export --format folded
	assert_contains "$output" "main;sleep;[waiting];[syscall clock_nanosleep] 600000"
	assert_contains "$output" "main;work;[waiting];[for a CPU] 50000"
}

@test "system calls are named for the machine that recorded them" {
	write_logs psamp.data <<-EOF
		log pid=1 machine=183
		sample syscall=63 count=5
		sample syscall=435 count=4
		sample syscall=999 count=3
		sample activity=1 cause=0 count=2
		log pid=2
		sample syscall=63
	EOF
	assert_report '[.syscalls[].name] == ["read", "clone3", "999", "(page fault)", "uname"]'
}

@test "counts come in their own unit, and an unavailable event is never zero" {
	write_logs psamp.data <<-EOF
		log cpu_ms=500
		event id=0 name=cache-misses unit=1 status=2 note=no%20PMU
		event id=1 name=page-faults unit=1 period=100
		event id=2 name=cycles status=1 note=the%20clock%20instead
		sample event=1 stack=main;touch count=30
		sample event=1 stack=main;map count=10
		total event=1 total=4042
	EOF
	assert_report '.event == "page-faults" and .count == 4042 and .unattributed_count == 42
		and .functions[0].self_count == 3000 and .events[0].total == null'
	run -0 squeezed report
	assert_contains "$output" "unavailable cache-misses"
	assert_contains "$output" "cycles was not recorded as asked: the clock instead"
	run -1 psym report -e cache-misses
	assert_contains "$output" "cache-misses was unavailable: no PMU"
}

@test "a probe's report has its count, callers, frequent values and histogram" {
	write_logs psamp.data <<-EOF
		log
		event name=malloc unit=1 period=1 values=bytes
		sample stack=main;small;malloc count=70 values=24
		sample stack=main;small;malloc count=10 values=31
		sample stack=main;large;malloc count=20 values=4096
	EOF
	run -0 squeezed report
	assert_contains "$output" $'100 100.0% malloc\n80 80.0% small'
	assert_contains "$output" "Values of bytes: 3 distinct, from 24 to 4,096"
	assert_contains "$output" "80 80.0% 16 31 ####"
	assert_report '.values[0].most_frequent[0] == {value: 24, count: 70}'
	assert_report '.values[0].histogram == [{from: 4096, to: 8191, count: 20}]' --focus large
}

@test "alloc-live keeps the allocations that were never freed, also where a token is reused" {
	write_logs psamp.data <<-EOF
		log
		event name=alloc unit=2 period=1 values=token
		sample stack=main;scratch weight=1000 values=1
		sample stack=main;cache weight=300 values=2
		free token=1
		free token=9
		sample stack=main;leak weight=20 values=1
	EOF
	assert_report '.bytes == 1320 and .live_bytes == 320 and .values == []'
	assert_report '.bytes == 320 and [.functions[].name] == ["cache", "leak", "main"]' -e alloc-live
	assert_report '.bytes == 1000 and .live_bytes == 0' --focus scratch
	[[ $(psym report) =~ Still\ live\ at\ the\ end:\ 320\ B.\ +300\ B\ +93.8%\ +cache ]]
}

@test "merging warns of processes that recorded another event, and ignores their engine" {
	write_logs a <<<$'log\nsample stack=main count=200'
	write_logs b <<<$'log run=2 engine=2\nevent name=alloc unit=2 values=token\nsample stack=main values=1'
	assert_report '[.notices[].message] == ["1 of 2 processes did not record cpu"]' a b
	assert_contains "$(psym report a b)" "Hz, perf engine"
}

@test "a probe with other values leaves a process out, with a warning only if it had calls" {
	write_logs a <<-EOF
		log
		event name=probe:f unit=1 period=1 values=size
		sample stack=main;f values=7
		log pid=101 parent=100 start_ms=5
		event name=probe:f unit=1 period=1
	EOF
	assert_report '.count == 1 and .notices == []' a
	write_logs b <<<$'log run=2 start_ms=9\nevent name=probe:f unit=1 period=1\nsample stack=main;f'
	assert_report '.count == 1 and [.notices[].code] == ["event-differs"]' a b
}

@test "--syscalls takes the first event that is time" {
	write_logs psamp.data <<-EOF
		log
		event name=page-faults unit=1 period=1
		event id=1 name=cpu
		sample stack=main;read event=1 activity=1 syscall=0
	EOF
	assert_report '.event == "cpu" and .syscalls[0].name == "read"' --syscalls
	run -1 psym report --syscalls -e page-faults
}

@test "hostile names stay text in the report, its JSON, the dump and folded stacks" {
	synth_logs psamp.data hostile=1 samples=500 stacks=100 threads=7 processes=7 functions=7
	for command in report "report --json" "report --callers" "report --syscalls" dump "dump --json" \
		"export --format folded"; do
		read -ra words <<<"$command"
		psym "${words[@]}" >out
		iconv -f utf-8 -t utf-8 out >/dev/null
		run -1 env LC_ALL=C grep -P '[\x00-\x09\x0b-\x1f\x7f]|\xe2\x80\xae' out
	done
	run -1 grep -Ev '^function[^;]*(;[^;]+)* [0-9]+$' out
	assert_report 'any(.threads[]; .name == "worker6one\ntwo")'
}

@test "a suggested command quotes its function for the shell" {
	write_logs psamp.data <<<$'log\nsample stack=main;it%27s%20$(touch%20x)'
	run -0 bash -c "$(psym report | grep -e --callers)"
	assert_contains "$output" "Callers of it's \$(touch x)"
	[[ ! -e x ]]
}

@test "a long C++ name is shown without its parameters, and found by that" {
	name="Tree::insert(void%20(*)(int),%20$(printf 'std::string,%%20%.0s' {1..9})int)%20const"
	write_logs psamp.data <<<"log"$'\n'"sample stack=main;$name"
	assert_contains "$(psym report)" "Tree::insert(...) const"
	assert_contains "$(psym report --limit 0)" "Tree::insert(void (*)(int), std::string"
	assert_report '.samples == 1' --focus 'Tree::insert(...) const'
	assert_report '.samples == 1' --focus insert
	run -1 psym report --focus insret
	assert_contains "$output" "did you mean Tree::insert(...) const?"
}

@test "a process that runs its program again is still one process" {
	write_logs psamp.data <<-EOF
		log pid=10 comm=sh state=2 cpu_ms=100
		log pid=10 comm=sh start_ms=100 cpu_ms=300
		log pid=11 comm=cat start_ms=200 cpu_ms=100
	EOF
	run -0 squeezed report
	assert_contains "$output" "2 processes"
	assert_contains "$output" "0.300 s 75.0% sh pid 10"
}

@test "unnamed code that has the time is warned of, however few of the frames it has" {
	write_logs psamp.data <<<"log"$'\n'"sample count=100 stack=$(printf 'f;%.0s' {1..99})?"
	assert_report '.named_frames == 0.99'
	assert_contains "$(psym report)" "100.0% of samples are in generated code without names"
}

@test "wall time without any stack is not blamed on unwind tables" {
	write_logs psamp.data <<<$'log\nevent name=wall\nsample stack=[truncated] activity=3 cause=1'
	assert_contains "$(psym report)" "too brief to be seen"
}

@test "a library's function is shown beside the nearest of the program's own" {
	write_logs psamp.data <<-EOF
		log
		sample stack=main;load;std::vector::grow;std::allocate count=60
		sample stack=main;save;std::vector::grow;std::allocate count=40
		sample stack=main;save;std::file::put;std::flush;std::write syscall=1 count=30
	EOF
	run -0 squeezed report
	assert_contains "$output" $'std::allocate\n60% from load'
	assert_contains "$output" $'std::write\nfrom save'
	assert_contains "$(squeezed report --syscalls)" "std::file::put <- save <- main"
	assert_contains "$(squeezed report --syscalls --depth 0)" "std::write <- std::flush <- std::file::put"
}

@test "--fold charges frames to their callers, and keeps what they call" {
	write_logs psamp.data <<-EOF
		log
		sample stack=main;rank;std::sort;std::swap count=5
		sample stack=main;rank;std::sort;compare count=3
		sample stack=main;std::write syscall=1 count=2
		sample stack=std::thread count=1
	EOF
	assert_equal "$(psym export --format folded --fold 'std::*' | paste -sd '|')" \
		"main;rank 5000|main;rank;compare 3000|main;[system];[syscall write] 2000|std::thread 1000"
	assert_report '.samples == 5 and .functions[0].name == "rank"' --fold 'std::*' --focus swap
	assert_report '.samples == 11 and .notices[0].code == "unknown-function"' --fold nothing
}

@test "--fold takes a library, and leaves the total alone" {
	psym record -- "$WORKLOADS/framed" calls_libc
	assert_report 'any(.functions[]; .module == "libc.so.6" and .self_samples > 0)'
	assert_report "all(.functions[]; .module != \"libc.so.6\" or .self_samples == 0)
		and .seconds == $(report_field .seconds)" --fold libc
}

@test "--sort total passes over the frames that every stack has" {
	write_logs psamp.data <<<$'log\nsample stack=main;run;a;b count=70\nsample stack=main;run;c count=30'
	table() { psym report --sort total "$@" | sed -n '/^Hottest functions/,/^$/p' | awk 'NR > 2 && NF { print $NF }' | xargs; }
	assert_equal "$(table)" "b a c"
	assert_equal "$(table --limit 0)" "main run b a c"
}

@test "the suggested commands run, however long the hottest name is" {
	write_logs psamp.data <<<"log"$'\n'"sample stack=main;std::map<$(printf 'std::string,%.0s' {1..9})int>::find(int)"
	run -0 bash -c "$(psym report | grep -e --callers)"
	assert_contains "$output" "Callers of std::map<"
}
