#!/usr/bin/env bats
# The distribution's own programs, which have no frame pointers, recorded without privileges: with
# perf events, and with them refused as Docker refuses them.
#
# Needs: sqlite3 redis-server nginx wrk python3

load ../support/common

# with ENGINE: sets RECORD, a prefix for commands, so that only that engine can result.
with() {
	ENGINE=$1
	RECORD=("${AS_USER[@]}")
	if [[ $ENGINE == timer ]]; then
		RECORD+=(deny_perf)
	else
		perf_allowed || skip "perf events are refused on this machine"
	fi
	RECORD+=(cpu_time usage.json psym record --)
}

assert_sound_profile() {
	assert_report ".samples >= 100 and any(.processes[]; .engine == \"$ENGINE\")"
	[[ $ENGINE == perf ]] || assert_report 'all(.processes[]; .engine == "timer")'
	assert_report '.complete_stacks >= 0.99 and .lost == 0' ||
		fail "$("$PSYM" export --format folded | grep -F '[truncated]' | head)"
	assert_near "$(report_field .seconds)" "$(jq .seconds usage.json)" 5
}

# Loads a server until it has been sampled enough, however fast or busy this machine is.
load_with() {
	local deadline=$((SECONDS + 90))
	until (($(report_field .samples) >= 400 || SECONDS > deadline)); do
		"$@" >>load.txt
	done
}

profile_sqlite() {
	cp "$ROOT/tools/dev/demo.sql" .
	"${RECORD[@]}" sqlite3 -init demo.sql :memory: .quit
	assert_sound_profile
	assert_share 'sqlite3_step;sqlite3VdbeExec' 80 100
}

profile_redis() {
	local socket=$WORK/redis.sock
	background "${RECORD[@]}" redis-server --port 0 --unixsocket "$socket" --save '' >redis.log
	wait_until redis-cli -s "$socket" ping
	load_with redis-benchmark -s "$socket" -q -n 30000 -P 8 -t set,get,lpush,zadd
	redis-cli -s "$socket" shutdown
	wait "${BACKGROUND_GROUPS[0]}"
	assert_sound_profile
	assert_share 'main;aeMain;.*processCommand' 5 100
}

profile_nginx() {
	local port
	port=$(free_port)
	sed "s/PORT/$port/" "$ROOT/tests/e2e/nginx.conf" >nginx.conf
	seq 3000 >index.html
	background "${RECORD[@]}" nginx -p "$WORK" -c nginx.conf -e stderr
	wait_until test -s nginx.pid
	load_with wrk -t1 -c32 -d1 "http://127.0.0.1:$port/"
	kill -QUIT "$(<nginx.pid)"
	wait "${BACKGROUND_GROUPS[0]}"
	assert_lacks "$(<load.txt)" Non-2xx
	assert_sound_profile
	assert_report '[.processes[] | select(.comm == "nginx")] | length == 3'
	assert_share 'ngx_spawn_process;.*ngx_process_events_and_timers' 80 100
}

profile_python() {
	"${RECORD[@]}" /usr/bin/python3 -c '
import difflib, json, re, time, zlib
text = json.dumps([{"n": n, "square": str(n * n)} for n in range(3000)])
while time.process_time() < 1.5:
    zlib.compress(json.dumps(json.loads(text), indent=1).encode())
    difflib.SequenceMatcher(None, text[:1500], re.sub("[1-4]", "x", text[:1500])).ratio()'
	assert_sound_profile
	assert_share 'Py_BytesMain;.*_PyEval_EvalFrameDefault' 90 100 --frames all
	assert_share 'py::<module>;py::dumps;py::JSONEncoder.encode' 5 90
}

profile_make() {
	cp -r "$ROOT"/{Makefile,preload,symbolize,tools} .
	chmod -R a+rX .
	"${RECORD[@]}" make -s -j2 BUILD=out CFLAGS=-O0
	assert_sound_profile
	assert_report '[.processes[].comm] | contains(["make", "cc1", "as", "ld"])'
}

@test "sqlite3 has whole stacks and the right CPU time with perf events" {
	with perf
	profile_sqlite
}

@test "sqlite3 has whole stacks and the right CPU time without them" {
	with timer
	profile_sqlite
}

@test "redis under redis-benchmark has whole stacks and the right CPU time with perf events" {
	with perf
	profile_redis
}

@test "redis under redis-benchmark has whole stacks and the right CPU time without them" {
	with timer
	profile_redis
}

@test "nginx with two workers under wrk has whole stacks and the right CPU time with perf events" {
	with perf
	profile_nginx
}

@test "nginx with two workers under wrk has whole stacks and the right CPU time without them" {
	with timer
	profile_nginx
}

@test "python3 has whole stacks and the right CPU time with perf events" {
	with perf
	profile_python
}

@test "python3 has whole stacks and the right CPU time without them" {
	with timer
	profile_python
}

@test "make -j2 has whole stacks and the right CPU time with perf events" {
	with perf
	profile_make
}

@test "make -j2 has whole stacks and the right CPU time without them" {
	with timer
	profile_make
}

@test "a program whose _start has no CFI, as from old toolchains, has whole stacks" {
	objcopy -R .eh_frame "$(gcc -print-file-name=Scrt1.o)" start.o
	gcc -O2 -pie -fPIE -nostartfiles start.o "$ROOT/tests/workloads/errand.c" -o old
	"$PSYM" record ./old 300
	assert_share '^_start;.*main;serve_customer' 90 100
}
