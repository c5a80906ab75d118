# Every export, opened in its real reader and compared with the report function by function.
# Needs: g++ redis-server
# Needs: go node-modules python3-jsonschema valgrind libdevel-nytprof-perl conda:gprof2dot

load ../support/common
load readers

HOSTILE=$'<script>alert("x")</script>\'; (1) &amp;\n\e[31m\xff\\ 12'
HOSTILE_SHOWN='<script>alert("x")</script>'\''; (1) &amp;\x0a\x1b[31m\xff\ 12'

record() {
	preloaded "PSAMP_DIR=$RECORDINGS/$1" "${@:2}"
}

record_hostile() {
	local program=$'./# (a) "b"\n\e[1m\xfe'
	objcopy --strip-debug -R .note.gnu.build-id --redefine-sym "_ZN7orchard5pressEm=$HOSTILE" "$WORKLOADS/orchard" "$program"
	record hostile "$program" 0.3 $'#<b>"\n\e[2J\xff; 1'
}

record_redis() {
	record redis redis-server --port 0 --unixsocket redis.sock --save '' >/dev/null 3>&- &
	wait_until redis-cli -s redis.sock ping
	redis-benchmark -s redis.sock -n 60000 -P 8 -t set,lpush,zadd >/dev/null || true
	redis-cli -s redis.sock shutdown nosave
	wait "$!"
}

setup_file() {
	RECORDINGS=$(new_work_folder)
	export RECORDINGS
	cd "$RECORDINGS" || return
	record orchard "$WORKLOADS/orchard" 0.5
	record_hostile
	record_redis
	psym record -o node -- node -e '
		const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2));
		while (process.cpuUsage().user < 400000) fib(20);' 2>/dev/null
}

# check_reader FORMAT [HOSTILE_NAME_AS_SHOWN]
check_reader() {
	run -0 agree "$1" "$RECORDINGS"/{orchard,hostile,redis,node}
	assert_contains "$output" 'orchard::water(unsigned long, int)'
	assert_contains "$output" stir
	assert_contains "$output" aeMain
	assert_contains "$output" fib
	grep -qxF -- "${2:-$HOSTILE_SHOWN}" <<<"$output" || fail "no hostile name in: $output"
}

@test "go tool pprof shows the report's figures for C++, redis, Node and hostile names" {
	check_reader pprof
}

@test "speedscope shows the report's figures for C++, redis, Node and hostile names" {
	check_reader speedscope
}

@test "the Firefox Profiler shows the report's figures for C++, redis, Node and hostile names" {
	check_reader firefox
}

@test "gprof2dot shows the report's figures for C++, redis, Node and hostile names" {
	command -v gprof2dot >/dev/null || skip "gprof2dot is not installed"
	check_reader perf-script
}

@test "callgrind_annotate shows the report's figures for C++, redis, Node and hostile names" {
	check_reader callgrind
}

@test "flamegraph.pl shows the report's figures for C++, redis, Node and hostile names" {
	check_reader folded '(script)alert("x")(/script)'\'': (1) &amp:\x0a\x1b[31m\xff\_12'
}

@test "pprof has the busiest program as its first mapping, with its build-id" {
	psym export -o cpu.pb.gz "$RECORDINGS"/{hostile,orchard}
	run -0 offline go tool pprof -raw cpu.pb.gz
	local id
	id=$(readelf -n "$WORKLOADS/orchard" | sed -n 's/.*Build ID: //p')
	assert_contains "$(grep -A1 '^Mappings' <<<"$output")" "$WORKLOADS/orchard $id [FN][FL][LN][IN]"
}

@test "a pprof export of a window has that window's start and duration" {
	printf '%s\n' log 'sample stack=main count=9000' | write_logs nine
	start_and_duration() {
		psym export -o cpu.pb.gz "$@" nine
		offline go tool pprof -raw cpu.pb.gz >raw
		echo "$(date -d "$(sed -n 's/^Time: \(.*\) [A-Z]*$/\1/p' raw)" +%s)" \
			"$(sed -n 's/^Duration: //p' raw)"
	}
	local start duration
	read -r start duration <<<"$(start_and_duration)"
	assert_equal "$duration" 9s
	assert_equal "$(start_and_duration --from 2s --to 5s)" "$((start + 2)) 3s"
	assert_equal "$(start_and_duration --last 4s)" "$((start + 5)) 4s"
}

@test "pprof lists source lines, marks inlined frames and finds the instructions" {
	psym export -o cpu.pb.gz "$RECORDINGS/orchard"
	run -0 offline go tool pprof -top cpu.pb.gz
	[[ $output =~ stir.*\ \(inline\) ]]
	run -0 offline go tool pprof -list press cpu.pb.gz
	grep -qE '^ +[0-9.]+ms +[0-9.]+ms .*mark: three' <<<"$output"
	run -0 offline go tool pprof -disasm press cpu.pb.gz
	grep -qE '^ +[0-9.]+ms +[0-9.]+ms +[0-9a-f]+: [A-Za-z]' <<<"$output"
}

@test "pprof's labels select what psym's filters do" {
	psym export -o cpu.pb.gz "$RECORDINGS"/{orchard,redis}
	assert_share ';pick;' 50 100 --thread picker "$RECORDINGS/orchard"
	labelled_seconds() {
		offline go tool pprof -top -nodefraction=0 -unit=ns -tagfocus "$1" cpu.pb.gz |
			sed -n 's/.*accounting for \([0-9]*\)ns.*/\1e-9/p'
	}
	assert_near "$(labelled_seconds thread=picker)" \
		"$(report_field .seconds --thread picker "$RECORDINGS/orchard")" 0.001
	assert_near "$(labelled_seconds "pid=^$(report_field '.processes[0].pid' "$RECORDINGS/redis")\$")" \
		"$(report_field .seconds "$RECORDINGS/redis")" 0.001
}

@test "callgrind_annotate puts costs beside the source lines" {
	psym export -o callgrind.out "$RECORDINGS/orchard"
	run -0 offline callgrind_annotate --auto=yes callgrind.out
	grep -qE '^ *[0-9,]+ \(.*mark: three' <<<"$output"
}

@test "no export holds a raw escape code or invalid UTF-8" {
	local format
	for format in folded speedscope firefox perf-script callgrind; do
		psym export --format "$format" -o out "$RECORDINGS/hostile"
		iconv -f UTF-8 -t UTF-8 out >/dev/null
		grep -q alert out
		run -1 grep -c $'\e' out
	done
}

@test "the name of the output chooses the format" {
	local pair
	for pair in a.folded:folded a.pb.gz:pprof A.PPROF:pprof a.speedscope.json:speedscope \
		a.json:firefox a.perf:perf-script callgrind.out.1:callgrind; do
		psym export -o "${pair%:*}" "$RECORDINGS/orchard"
		psym export --format "${pair#*:}" "$RECORDINGS/orchard" | cmp - "${pair%:*}"
	done
}

@test "a name that ends in .gz is compressed" {
	psym export -o a.json.gz "$RECORDINGS/orchard"
	psym export --format firefox "$RECORDINGS/orchard" | cmp - <(gzip -dc a.json.gz)
}

@test "a missing or mistyped format is explained, and no file is left" {
	run -2 psym export -o a.xyz "$RECORDINGS/orchard"
	assert_contains "$output" "'a.xyz' implies no format"
	run -2 psym export --format ppprof -o a.xyz "$RECORDINGS/orchard"
	assert_contains "$output" "did you mean pprof"
	run -2 psym export "$RECORDINGS/orchard"
	assert_contains "$output" "--format flamegraph, folded"
	assert_equal "$(ls -A)" ""
}

@test "a closed pipe ends every export quietly, and a full disk does not" {
	local format
	for format in folded pprof speedscope firefox perf-script callgrind; do
		run -0 /usr/bin/python3 -c '
import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
sys.exit(subprocess.run(sys.argv[1:], stdout=writer).returncode)' \
			psym export --format "$format" "$RECORDINGS/orchard"
		assert_equal "$output" ""
		run -1 psym export --format "$format" -o /dev/full "$RECORDINGS/orchard"
		assert_contains "$output" "No space left"
	done
}
