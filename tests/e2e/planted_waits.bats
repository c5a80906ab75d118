#!/usr/bin/env bats
# The first screen of a wall report names the wait that makes a C server slow, and no idle thread.
#
# Core test

load ../support/common
load ../support/planted_waits

record_cause() {
	as_user deny_perf env "LD_PRELOAD=$LIBPSAMP" PSAMP_EVENT=wall "$WORKLOADS/planted_waits" "$1"
}

@test "a wait for a backend's socket leads" {
	record_cause backend
	assert_leads query_db
}

@test "a request's wait on a condition leads, though an idle pool waits on one too" {
	record_cause reply
	assert_leads query_db
}

@test "a contended mutex leads, with its line" {
	record_cause lock
	assert_leads deposit
	assert_lock_at planted_waits.c 'DEPOSIT WAITS'
}

@test "both sides of a deadlock are on the first screen, with their lines" {
	record_cause deadlock
	assert_leads 'transfer|audit'
	assert_on_first_screen transfer audit
	assert_lock_at planted_waits.c 'TRANSFER WAITS'
	assert_lock_at planted_waits.c 'AUDIT WAITS'
}
