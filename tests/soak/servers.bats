#!/usr/bin/env bats
# Servers under load, unprivileged, with perf events allowed and refused. perf watches at the same
# time, and is the judge of which function uses their time or makes the kernel use it.
#
# Runs alone: docs/limits.md says what the timer engine loses beside others that want the processors.
# Needs: perf nginx wrk postgresql redis-server python3

load soak

POSTGRES_BIN=$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)
CPU_SECONDS=$(is_short && echo 16 || echo 40)

# serve CONFIGURATION CMD...: starts CMD under both profilers. Only CMD has the configuration. perf
# samples each processor, since a task's own event fires too often just after a wake-up.
serve() {
	perf_allowed || skip "perf events are refused here"
	((EUID == 0)) || skip "needs root"
	background perf record -q -B -N -a -g --user-callchains -e cpu-clock -F 499 -o perf.data -- \
		"${AS_USER[@]}" "$1" env "PSAMP_DIR=$WORK/psamp.data" "LD_PRELOAD=$LIBPSAMP" "${@:2}" \
		>server.log 2>&1
}

# load_with CMD...: repeats CMD until the server has worked enough, however busy this machine is.
load_with() {
	until jq -en "$(report_field .seconds) >= $CPU_SECONDS" >/dev/null; do
		"$@" >>load.txt 2>&1
	done
}

# Samples that differ in weight vary as much as equal ones of this many microseconds: the sum of the
# squares over the sum. Those of system time come from ticks, and are the coarsest.
effective_weight() {
	psym export --format speedscope --names-only | jq '(.shared.frames | map(.name) | index("[system]")) as $system
		| [.profiles[] | [.samples, .weights] | transpose[] | select(any(.[0][]; . == $system))[1] / 1000]
		| (map(. * .) | add) / add'
}

# Each prints lines "SAMPLES FUNCTION" for the innermost function in user mode.
leaves_by_perf() {
	perf script -f -i perf.data -F ip,sym,dso --max-stack 1 --no-inline \
		--pid "$(report_field '[.processes[].pid] | unique | join(",")')" |
		awk 'NF && $NF !~ /libpsamp/ { sub(/@.*/, "", $2); sub(/^__vdso_/, "", $2); print 1, $2 ? $2 : "[plt]" }'
}

leaves_by_psamp() {
	local us_each
	us_each=$(effective_weight)
	psym export --format folded --names-only | awk -v each="$us_each" '!/^\[unattributed\]/ {
		weight = $NF; sub(/(;\[system\].*)? [0-9]+$/, ""); sub(/.*;/, ""); sub(/[@ ].*/, ""); sub(/^__vdso_/, "")
		print weight / each, $0 }'
}

# The two choose differently among the aliases of libc's functions.
with_one_name_each() {
	local id
	id=$(readelf -n "$(gcc -print-file-name=libc.so.6)" | sed -n 's/.*Build ID: //p')
	awk 'NR == FNR { sub(/@.*/, "", $3); if (!($1 in first)) first[$1] = $3; name[$3] = first[$1]; next }
		{ print $1, ($2 in name) ? name[$2] : $2 }' <(nm --defined-only "/usr/lib/debug/.build-id/${id::2}/${id:2}.debug") -
}

# perf's ten hottest functions have the same shares for us, within four standard errors. The call in
# which the servers sleep is left out: perf gives it some of what we show as [sleeping and waking].
assert_agrees_with_perf() {
	leaves_by_perf | with_one_name_each | grep -v epoll_wait >perf.txt
	leaves_by_psamp | with_one_name_each | grep -v epoll_wait >psamp.txt
	/usr/bin/python3 "$PROGRAMS/compare_shares.py" perf.txt psamp.txt >shares.txt ||
		fail "$(<shares.txt)"
	tally "$(tail -n 1 shares.txt)"
}

assert_well_profiled() {
	wait "${BACKGROUND_GROUPS[0]}" || fail "$(<server.log)"
	assert_between "$(stack_share '^\[unattributed\]') - $(stack_share 'sleeping and waking')" 0 5 ||
		fail "$(psym export --format folded | grep '^.unattributed')"
	assert_share ';epoll_wait' 1 50
	assert_report '.complete_stacks >= 0.99 and .lost == 0'
	tally "$(report_field .seconds) s, $(stack_share '^\[unattributed\]')% without a stack"
	assert_agrees_with_perf
}

profile_postgres() {
	local client=(-h "$WORK" -U nobody postgres)
	as_user "$POSTGRES_BIN/initdb" -N -U nobody -A trust -D data >initdb.log
	serve "$1" "$POSTGRES_BIN/postgres" -D data -k "$WORK" -h '' -F
	wait_until "$POSTGRES_BIN/pg_isready" -h "$WORK"
	"$POSTGRES_BIN/pgbench" -i -q "${client[@]}" 2>load.txt
	load_with "$POSTGRES_BIN/pgbench" -n -c 4 -T 10 "${client[@]}"
	assert_contains "$(<load.txt)" "failed transactions: 0"
	kill -INT "$(head -n 1 data/postmaster.pid)"
	assert_well_profiled
}

profile_nginx() {
	local port
	port=$(free_port)
	sed "s/PORT/$port/" "$ROOT/tests/e2e/nginx.conf" >nginx.conf
	seq 300 >index.html
	serve "$1" nginx -p "$WORK" -c nginx.conf -e stderr
	wait_until test -s nginx.pid
	load_with wrk -t1 -c32 -d3 "http://127.0.0.1:$port/"
	assert_lacks "$(<load.txt)" Non-2xx
	kill -QUIT "$(<nginx.pid)"
	assert_well_profiled
}

profile_redis() {
	local socket=$WORK/redis.sock
	serve "$1" redis-server --port 0 --unixsocket "$socket" --save ''
	wait_until redis-cli -s "$socket" ping
	load_with redis-benchmark -s "$socket" -q -n 30000 -r 10000 -t set,get,zadd,hset
	redis-cli -s "$socket" shutdown
	assert_well_profiled
}

@test "PostgreSQL has 95% of its time sampled, and agrees with perf" {
	profile_postgres env
}

@test "so PostgreSQL has with perf events refused" {
	profile_postgres deny_perf
}

@test "nginx has 95% of its time sampled, and agrees with perf" {
	profile_nginx env
}

@test "so nginx has with perf events refused" {
	profile_nginx deny_perf
}

@test "redis has 95% of its time sampled, and agrees with perf" {
	profile_redis env
}

@test "so redis has with perf events refused" {
	profile_redis deny_perf
}
