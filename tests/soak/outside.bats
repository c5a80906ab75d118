#!/usr/bin/env bats
# Real programs recorded from outside without privileges, beside the preloaded recorder.
#
# Needs: go rust node musl-tools postgresql procps redis-server

load soak
load ../support/outside

SAMPLES=6000
is_short && SAMPLES=1500

has_samples() {
	assert_report ".samples >= $SAMPLES" "$1"
}

assert_whole() {
	tally "$(report_field '"\(.samples) samples, \(.complete_stacks * 1000 | floor / 10)% complete"' "$1")"
	assert_report '.complete_stacks >= 0.99 and .lost == 0' "$1" ||
		fail "$(psym export --format folded --frames all "$1" | grep -F '[truncated]' | head)"
}

assert_agreement() {
	local outcome
	outcome=$(assert_shares_agree outside inside)
	tally "$outcome"
}

# The CPU time of $TARGET and its children, living or waited for.
family_seconds() {
	local pid
	for pid in "$TARGET" $(pgrep -P "$TARGET"); do
		kernel_seconds "$pid"
	done | jq -s add
}

# compare START LOAD: START is given a prefix, and starts a server as $TARGET; LOAD loads it a while.
# For the shares, both recorders watch a second server at once: those of a JIT differ between runs.
compare() {
	local before
	mkdir -m 777 first second
	cd first || return
	"$1" env
	"$2"
	attach
	before=$(family_seconds)
	until has_samples psamp.data 2>/dev/null; do "$2"; done
	kill "$RECORDER"
	assert_near "$(wait "$RECORDER" 2>/dev/null; report_field .seconds)" "$(family_seconds) - $before" 10
	kill -KILL -- "-$TARGET"
	cd ../second || return
	"$1" env "LD_PRELOAD=$LIBPSAMP" "PSAMP_DIR=$WORK/inside" PSAMP_ENGINE=perf PSAMP_PAUSED=on
	"$2"
	attach
	as_user psym start ../inside
	until has_samples ../inside 2>/dev/null; do "$2"; done
	kill -KILL -- "-$TARGET"
	wait "$RECORDER"
	cd .. || return
	mv first/psamp.data bare
	mv second/psamp.data outside
	assert_whole bare
	assert_agreement
}

start_redis() {
	background "${AS_USER[@]}" "$@" redis-server --port 0 --unixsocket redis.sock --save '' >log
	TARGET=$!
	wait_until redis-cli -s redis.sock ping
}

load_redis() {
	redis-benchmark -s redis.sock -q -n 100000 -r 1000 -P 32 -t set,get,zadd >/dev/null
}

start_postgres() {
	POSTGRES=$(find /usr/lib/postgresql -name initdb -printf '%h\n' | sort -V | tail -n 1)
	as_user "$POSTGRES/initdb" --no-sync -U owner -D data >log
	background "${AS_USER[@]}" "$@" "$POSTGRES/postgres" -F -D data -h '' -k "$PWD" 2>log
	TARGET=$!
	wait_until "$POSTGRES/pgbench" -h "$PWD" -U owner -i postgres
	echo 'SELECT count(DISTINCT md5(aid::text)) FROM pgbench_accounts WHERE aid < 20000' >query.sql
}

# Each client gets a new process.
load_postgres() {
	"$POSTGRES/pgbench" -h "$PWD" -U owner -n -c 2 -t 20 -f query.sql postgres >/dev/null
}

start_node() {
	cp "$PROGRAMS/cluster.js" .
	background "${AS_USER[@]}" "$@" "$(command -v node)" --perf-basic-prof cluster.js node.sock
	TARGET=$!
	wait_until test -S node.sock
}

# It loads itself.
load_node() {
	sleep 3
}

@test "running redis has whole stacks, and the preloaded recorder's shares" {
	compare start_redis load_redis
	assert_share 'main;aeMain;.*processCommand' 5 100 bare
}

@test "running PostgreSQL has whole stacks in the backends that it starts, and the same shares" {
	compare start_postgres load_postgres
	assert_share 'PostmasterMain;.*PostgresMain;.*ExecutorRun' 60 100 bare
}

@test "a running Node cluster has whole stacks and JavaScript's names, and the same shares" {
	compare start_node load_node
	assert_report '.processes | length == 3' bare
	assert_share ';mix' 10 90 bare
}

@test "a static C program has whole stacks, and the shares of its dynamic build" {
	gcc -O2 -D_GNU_SOURCE -static "$ROOT/tests/workloads/exact_time.c" -o static
	as_user psym record -o outside ./static 200 10 5 5
	as_user psym record -o inside "$WORKLOADS/exact_time" 200 10 5 5
	assert_whole outside
	assert_agreement
}

# Debian has no standard library for Rust's musl target. The usual one lacks only these in musl.
build_rust_with_musl() {
	musl-gcc -c -x c - -o glibc_only.o <<-'EOF'
		const char *gnu_get_libc_version(void) { return "2.28"; }
		int __res_init(void) { return 0; }
		int _dl_find_object(void *address, void *result) { return -1; }
	EOF
	rustc -O -C target-feature=+crt-static -C relocation-model=static -C linker=musl-gcc \
		-C link-arg=glibc_only.o "$PROGRAMS/tables.rs"
}

@test "a static Rust program with musl has whole stacks" {
	build_rust_with_musl
	as_user psym record ./tables
	assert_whole psamp.data
	assert_share 'tables::fill.*malloc' 2 60
	assert_share 'tables::order.*memcmp' 2 60
}

@test "a Go PIE has whole stacks" {
	GOCACHE=${GOCACHE:-$WORK/cache} CGO_ENABLED=0 go build -buildmode=pie -ldflags='-s -w' \
		"$ROOT/tests/workloads/names/goroutines.go"
	as_user psym record ./goroutines "$SAMPLES"
	assert_whole psamp.data
	assert_share '^runtime.goexit;.*main.heavy;main.spin$' 30 80
}

@test "a parallel build has whole stacks and the kernel's total" {
	cp -r "$ROOT"/{Makefile,preload} .
	chmod -R a+rX .
	# Bash's times has the children that it has waited for, and not psym.
	as_user psym record --outside bash -c 'make -s -j4 BUILD=out CFLAGS=-O1; times >times.txt'
	assert_whole psamp.data
	assert_report '[.processes[].comm] | contains(["make", "cc1", "as", "ld"])'
	assert_near "$(report_field .seconds)" \
		"$(tr ' ' '\n' <times.txt | awk -Fm '{ sum += 60 * $1 + $2 } END { print sum }')" 1
}
