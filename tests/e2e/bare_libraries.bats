#!/usr/bin/env bats
# Real libraries whose assembly or generated code has no CFI.
#
# Needs: libgmp10 libopenblas0-serial libpcre2-8-0 libboost-context-dev

load ../support/common
load ../support/scenario

@test "GMP, OpenBLAS, PCRE2's generated code and Boost's fibers give whole stacks and true totals" {
	needs_x86
	local library unplaced
	for library in gmp openblas pcre boost_fiber; do
		record_scenario PSAMP_FREQ=2000 OPENBLAS_NUM_THREADS=1 bare_libraries "$library"
		assert_report '.complete_stacks >= 0.99' || fail "with $library"
		# Beside a task that wakes very often, some time goes to preemptions, and has no stack.
		assert_report '.coverage.share > 0.85'
		unplaced=$(report_field .unattributed_seconds)
		assert_between "$(stack_share ';run;heavy') * $(report_field .seconds) / 100" "0.59 - $unplaced" 0.63
		assert_between "$(stack_share ';run;light') * $(report_field .seconds) / 100" "0.29 - $unplaced" 0.315
	done
}
