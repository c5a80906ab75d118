#!/usr/bin/env bats
# The first screen of a wall report names the wait that makes a Python or Java server slow, and says
# when a runtime's own tasks hide it.
#
# Needs: python3 java go conda:python=3.9@python3.9 conda:python=3.14@python3.14
# Needs: conda:openjdk=25@openjdk25 redis-server
load ../support/common
load ../support/java
load ../support/planted_waits
load ../support/python

# shellcheck disable=SC2034 # for_each_python reads it
mapfile -t PYTHONS < <(pythons 3.9 debian 3.14)

setup_file() {
	compile_java_workloads
}

python_cause() {
	record_python PSAMP_EVENT=wall deny_perf "$1" planted_waits.py "$2"
}

java_cause() {
	record_java PSAMP_EVENT=wall deny_perf java PlantedWaits "$1"
}

# assert_python_leads PYTHON CAUSE REGEX
assert_python_leads() {
	python_cause "$1" "$2"
	assert_leads "$3"
}

assert_python_lock() {
	assert_python_leads "$1" lock py::deposit
	assert_lock_at python/planted_waits.py 'DEPOSIT WAITS'
}

assert_python_deadlock() {
	assert_python_leads "$1" deadlock 'py::(transfer|audit)'
	assert_on_first_screen py::transfer py::audit
	assert_lock_at python/planted_waits.py 'TRANSFER WAITS'
	assert_lock_at python/planted_waits.py 'AUDIT WAITS'
	assert_report '[.locks[] | select(.exclusive and .kind != "GIL").waiters[] |
		select(.seconds > 1)] | length == 2' --locks
}

# assert_hides_waits_of TASKS
assert_hides_waits_of() {
	assert_report "any(.notices[]; .code == \"hidden-waits\" and (.message | contains(\"$1\")))" \
		--names-only
}

@test "in Python, a wait for a backend leads" {
	for_each_python assert_python_leads backend py::query_db
	assert_report 'all(.notices[]; .code != "hidden-waits")' --names-only
}

@test "in Python, a wait in a pool's task leads" {
	assert_python_leads /usr/bin/python3 reply py::await_reply
}

@test "in Python, a contended lock leads, and --locks has its line" {
	for_each_python assert_python_lock
}

@test "in Python, both sides of a deadlock lead, and no queue or join is taken for a lock" {
	for_each_python assert_python_deadlock
}

@test "in Java, a wait for a backend or a future leads" {
	java_cause backend
	assert_leads queryDb
	java_cause reply
	assert_leads awaitReply
}

@test "in Java, a contended monitor leads" {
	java_cause lock
	assert_leads deposit
}

@test "in Java, both sides of a deadlock are on the first screen" {
	java_cause deadlock
	assert_leads 'transfer|audit'
	assert_on_first_screen transfer audit
	assert_lock_at java/PlantedWaits.java 'TRANSFER WAITS'
}

@test "the report says that coroutines hide their waits" {
	python_cause /usr/bin/python3 coroutines
	assert_hides_waits_of coroutines
	assert_on_first_screen 'waits of coroutines'
}

@test "the report says that virtual threads hide their waits" {
	echo 'class Nap { public static void main(String[] arguments) throws Exception {
		Thread.startVirtualThread(() -> {
			for (long end = System.nanoTime() + 300_000_000; System.nanoTime() < end;)
				java.util.concurrent.locks.LockSupport.parkNanos(100_000);
		}).join(); } }' >Nap.java
	record_java PSAMP_EVENT=wall "$(javas 25)" Nap.java
	assert_hides_waits_of 'virtual threads'
}

@test "the report says that goroutines hide their waits, under wall only" {
	echo 'package main; import "C"; import "time"; func main() {
		time.Sleep(time.Second / 2)
		for start := time.Now(); time.Since(start) < time.Second / 4; {
		} }' >nap.go
	GOCACHE=${GOCACHE:-$WORK/cache} go build nap.go
	preloaded PSAMP_EVENT=cpu,wall ./nap
	assert_report 'any(.notices[]; .code == "hidden-waits")' -e wall
	assert_report 'all(.notices[]; .code != "hidden-waits")' -e cpu
}

@test "redis's event loop and pool are idle, and a command that sleeps leads" {
	local socket=$WORK/redis.sock
	background env "LD_PRELOAD=$LIBPSAMP" PSAMP_EVENT=wall redis-server --port 0 \
		--unixsocket "$socket" --save '' --enable-debug-command yes >redis.log
	wait_until redis-cli -s "$socket" ping
	sleep 1.5
	redis-cli -s "$socket" debug sleep 1
	redis-cli -s "$socket" shutdown
	wait "$!"
	first_screen "$PSYM" report --names-only | grep -A 2 '^Hottest functions' | grep nanosleep
	run -0 psym report --names-only --limit 0
	assert_contains "$(sed -n '/^Idle/,/^$/p' <<<"$output")" aeMain
	assert_contains "$(sed -n '/^Idle/,/^$/p' <<<"$output")" bioProcessBackgroundJobs
}
