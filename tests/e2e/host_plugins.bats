#!/usr/bin/env bats
# Code that comes and goes is named rightly, and the loader is never waited for.
#
# Core test

load ../support/common
load ../support/scenario

@test "plugins that take turns at one address are not confused" {
	cp "$WORKLOADS"/lib{red,tan}.so .
	for scenario in same_address storm; do
		unharmed host_plugins "$scenario" ";use_red;.*in_red" 15
		assert_share ';use_red;.*in_tan|;use_tan;.*in_red' 0 0
	done
}

@test "a plugin replaced on disk does not get its successor's names" {
	as_user cp "$WORKLOADS"/lib{red,tan}.so .
	record_scenario host_plugins replaced_before_first_sample
	assert_share in_tan 0 0
	assert_share ';main;' 70 100
}

@test "a plugin loaded by a relative path is named after a change of folder" {
	cp "$WORKLOADS/libred.so" .
	unharmed host_plugins loaded_then_left ";in_red"
}

@test "samples are taken while the loader's lock is held" {
	unharmed host_plugins loader_lock_held
}

@test "the host does not see libunwind" {
	unharmed host_plugins libunwind_unseen
}
