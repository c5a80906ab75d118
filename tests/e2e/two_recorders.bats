#!/usr/bin/env bats
# However many copies of the library a process has, one of them records.
#
# Core test

load ../support/common
load ../support/scenario

setup() {
	common_setup
	install -D "$LIBPSAMP" other/libpsamp.so
	BOTH=LD_PRELOAD=$LIBPSAMP:$WORK/other/libpsamp.so
}

@test "with two copies, time is counted once" {
	as_user "$BOTH" "$WORKLOADS/errand" 300
	assert_near "$(report_field .seconds)" 0.3 15
	assert_share 'main;serve_customer;add_up_order' 70 100
}

@test "with two copies, threads can be cancelled" {
	record_scenario "$BOTH" host_tasks cancellation
	assert_share ';work' 20 100
}
