#!/usr/bin/env bats
# What was live when, on written logs.
#
# Core test
load ../support/common

# A cache that is freed at exit, a buffer that lives from 200 to 300 ms, and a leak.
server() {
	write_logs psamp.data <<-EOF
		log end_ms=1000
		event name=alloc unit=2 period=1 values=token
		sample stack=main;cache weight=500 values=1 step_ms=100
		sample stack=main;buffer weight=2000 values=2 step_ms=100
		free token=2 at_ms=300
		sample stack=main;leak weight=30 values=3 step_ms=200
		free token=1 at_ms=990
	EOF
}

# assert_holders JSON [ARG]...: bytes by allocating function.
assert_holders() {
	assert_report "([.functions[] | select(.self_bytes > 0) | {(.name): .self_bytes}] | add) == $1" "${@:2}"
}

@test "alloc-live with --to gives what was live then" {
	server
	assert_holders '{leak: 30}' -e alloc-live
	assert_holders '{leak: 30}' -e alloc-live --to 1h
	assert_holders '{cache: 500, buffer: 2000}' -e alloc-live --to 250ms
	assert_holders '{cache: 500}' -e alloc-live --to 350ms
	assert_holders '{leak: 30}' -e alloc-live --from 150ms --to 500ms
	assert_contains "$(psym report --to 350ms)" "Still live at 0.350 s: 500 B"
}

@test "alloc-peak gives what was live at the peak of what the filters keep" {
	server
	assert_holders '{cache: 500, buffer: 2000}' -e alloc-peak
	assert_holders '{cache: 500, leak: 30}' -e alloc-peak --from 350ms
	assert_holders '{cache: 500, leak: 30}' -e alloc-peak --ignore buffer
	assert_report '.bytes == 2530 and .peak_bytes == 2500 and .peak_seconds == 0.2'
	assert_report '.bytes == 0 and .peak_bytes == 530 and .peak_seconds == 0.5' --from 500ms
	assert_contains "$(psym report)" "2.5 kB live at 0.200 s"
}

@test "the blocks of a process that has ended are not live after it" {
	write_logs psamp.data <<-EOF
		log pid=1 end_ms=100
		event name=alloc unit=2 period=1 values=token
		sample stack=first weight=700 values=1
		log pid=2 start_ms=200 end_ms=300
		event name=alloc unit=2 period=1 values=token
		sample stack=second weight=400 values=1
	EOF
	assert_holders '{first: 700}' -e alloc-peak
	assert_holders '{second: 400}' -e alloc-live --to 250ms
	assert_holders '{first: 700, second: 400}' -e alloc-live
}

@test "frees without a time keep their order, and a warning says when that is not enough" {
	write_logs psamp.data <<-EOF
		log end_ms=1000
		event name=alloc unit=2 period=1 values=token
		sample stack=first weight=700 values=1 step_ms=100
		free token=1
		sample stack=second weight=400 values=2 step_ms=100
		sample stack=third weight=400 values=3 step_ms=100
	EOF
	assert_holders '{second: 400, third: 400}' -e alloc-peak
	assert_report '.bytes == 400 and .notices == []' -e alloc-live --to 250ms
	assert_report '.bytes == 700 and .notices[0].code == "undated-frees"' -e alloc-live --to 150ms
}
