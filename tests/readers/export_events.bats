# Exports of recordings with exact figures: every unit, and shapes that real runs rarely have.
# Needs: go node-modules python3-jsonschema valgrind libdevel-nytprof-perl conda:gprof2dot

load ../support/common
load readers

# Two images with one pid, a labelled region, recursion, a function that is both a root and a
# callee, samples of several periods, and time that no sample covers.
setup() {
	common_setup
	write_logs psamp.data <<-'END'
		log pid=7 comm=%23first cpu_ms=140 state=2
		event id=0 name=cpu
		event id=1 name=wall
		event id=2 name=page-faults unit=1 period=1
		event id=3 name=alloc unit=2 period=4096 values=token
		thread id=1 tid=8 name=%20pool:%201.5: label=query
		sample stack=main;walk;visit;walk;visit count=40
		sample stack=main;walk count=10 weight=4
		sample stack=main;spawn;clone count=5 activity=1 syscall=56
		sample stack=clone;serve;Worker%2012 count=20 thread=1
		sample stack=[truncated];(1)%20deep count=5
		sample stack=main;walk count=30 event=1
		sample stack=main;nap event=1 weight=900 activity=3 syscall=35
		sample stack=main;touch count=7 event=2
		sample stack=clone;serve count=3 weight=5 event=2 thread=1
		sample stack=main;grow count=3 weight=2000000 event=3 values=1
		sample stack=clone;serve weight=1000000 event=3 thread=1 values=2
		log pid=7 comm=second start_ms=200 cpu_ms=150
		sample stack=main;walk count=10
	END
}

check_events() {
	local event
	for event in cpu wall page-faults alloc; do
		run -0 agree "$1" --event "$event"
		assert_contains "$output" main
	done
	synth_logs hostile samples=500 stacks=60 threads=2 processes=2 modules=8 hostile=1
	run -0 agree "$1" hostile
	assert_contains "$output" 'alert(1)'
}

@test "pprof has every event in its own unit, and any name as text" {
	check_events pprof
}

@test "speedscope has every event in its own unit, and any name as text" {
	check_events speedscope
}

@test "the Firefox Profiler has every event in its own unit, and any name as text" {
	check_events firefox
}

@test "perf-script has every event in its own unit, and any name as text" {
	command -v gprof2dot >/dev/null || skip "gprof2dot is not installed"
	check_events perf-script
}

@test "callgrind has every event in its own unit, and any name as text" {
	check_events callgrind
}

@test "folded stacks have every event in its own unit, and any name as text" {
	check_events folded
}

@test "pprof counts samples as the report does, and carries psamp_label()" {
	psym export -o cpu.pb.gz
	run -0 offline go tool pprof -top -sample_index=samples cpu.pb.gz
	assert_contains "$output" "of $(report_field .samples) total"
	run -0 offline go tool pprof -top -tagfocus label=query cpu.pb.gz
	assert_contains "$output" "accounting for 20ms"
}

@test "the Firefox Profiler keeps two images of one pid apart, and waiting uses no CPU" {
	run -0 psym export --format firefox
	assert_equal "$(jq -c '[.threads[] | select(.isMainThread) | [.processName, .pid]]' <<<"$output")" \
		'[["#first","7"],["second","7.1"]]'
	run -0 --separate-stderr psym export --format firefox --event wall
	assert_equal "$(jq '[.threads[].samples.threadCPUDelta[]] | add' <<<"$output")" 30000000
}

@test "perf-script writes a sample of several periods as several records, within a bound" {
	assert_equal "$(psym export --format perf-script --event wall | grep -c ' 1000000 wall:$')" 930
	assert_between "$(psym export --format perf-script --event alloc | grep -c ' alloc:$')" 4 100004
}

@test "a recording without samples gives files that the readers open" {
	write_logs empty <<<log
	psym export -o cpu.pb.gz empty
	run -0 offline go tool pprof -raw cpu.pb.gz
	psym export -o callgrind.out empty
	run -0 offline callgrind_annotate callgrind.out
	psym export --format firefox empty | jq -e '.threads == []'
	psym export --format speedscope empty | jq -e '.profiles == []'
}
