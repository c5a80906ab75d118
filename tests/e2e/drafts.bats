#!/usr/bin/env bats
# Saved names appear whole or not at all, and a kill leaves no part of them behind.

load ../support/common
load ../support/scenario

# saving_names SCENARIO: runs it into ./psamp.data. No sample has names saved ahead of its filter.
saving_names() {
	as_user "LD_PRELOAD=$LIBPSAMP" PSAMP_DELAY=1h "$WORKLOADS/drafts" "$1"
}

count_files() {
	find psamp.data/symbols -type f -name "$1" | wc -l
}

@test "a process that is killed while it saves names leaves no draft" {
	run -159 saving_names is_killed
	assert_equal "$(count_files '*.tmp')" 0
}

@test "without nameless files, the next process takes over the draft of a killed one" {
	for _ in 1 2 3; do
		run -159 saving_names is_killed_without_tmpfile
	done
	assert_equal "$(count_files '*.tmp')" 1
	run -0 saving_names lacks_tmpfile
	assert_equal "$(count_files '*.tmp')" 0
}

@test "names are saved where files can be neither nameless nor linked" {
	for scenario in lacks_tmpfile lacks_links; do
		rm -rf psamp.data
		cp "$WORKLOADS/drafts" app
		run -0 as_user "LD_PRELOAD=$LIBPSAMP" ./app "$scenario"
		rm app
		assert_share ';work' 50 100
		assert_equal "$(count_files '*.tmp')" 0
	done
}
