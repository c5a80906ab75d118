#!/usr/bin/env bats
load ../support/common

@test "10,000 mutated logs are read and reported without a fault under the sanitizers" {
	run make -s -C "$ROOT" fuzz "BUILD=$(realpath --relative-base="$ROOT" "$BUILD")" \
		FUZZ_RUNS=10000 FUZZ_SECONDS=0 FUZZ_SEED=1 "FUZZ_CORPUS=$WORK/corpus"
	((status == 0)) || fail "$output"
	assert_contains "$output" "number_of_executed_units: 10000"
}
