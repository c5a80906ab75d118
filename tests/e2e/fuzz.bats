#!/usr/bin/env bats
# Needs: clang libclang-rt-dev llvm
load ../support/common

@test "10,000 mutated logs are read and reported without a fault under the sanitizers" {
	run project_make fuzz FUZZ_RUNS=10000 FUZZ_SECONDS=0 FUZZ_SEED=1 "FUZZ_CORPUS=$WORK/corpus"
	((status == 0)) || fail "$output"
	assert_contains "$output" "number_of_executed_units: 10000"
}

# drive SEED MAX_SIZE ROTATE: 3,000 random samples. What the writer accepted goes to ./accepted.
drive() {
	rm -rf psamp.data
	mkdir -p psamp.data/symbols
	"$BUILD/fuzz/drive_writer" "$WORK/psamp.data" "$1" 3000 "$2" "$3" >accepted
}

# assert_reads FILE: the recording has exactly those samples, in order, with those stacks.
assert_reads() {
	diff <(cut -d ' ' -f 1-3 "$1") <(psym dump --json |
		jq -r 'select(.kind == "sample") | "\(.time_us) \(.weight) \(.values[0])"') >&2
	diff <(awk '{ weight = $2; sub(/^[0-9]+ [0-9]+ [0-9]+ /, ""); sum[$0] += weight }
		END { for (stack in sum) print stack, sum[stack] }' "$1" | sort) \
		<(psym export --format folded | sort) >&2
	assert_report 'all(.processes[]; .damage == null)'
}

@test "random samples from the recorder's writer are read back exactly" {
	for seed in 1 2 3; do
		drive "$seed" 10000000 0
		assert_equal "$(wc -l <accepted)" 3000
		assert_reads accepted
	done
}

@test "at its cap, the writer's log has every sample it accepted and counts the rest" {
	drive 4 40000 0
	assert_reads accepted
	assert_report '.lost > 0 and .samples + .lost == 3000'
}

@test "a rotated log has exactly the latest samples" {
	for seed in 5 6; do
		drive "$seed" 100000 1
		kept=$(report_field .samples)
		assert_between "$kept" 100 2900
		tail -n "$kept" accepted >latest
		assert_reads latest
		assert_report 'any(.notices[]; .code == "rotated")'
	done
}

@test "a log that rotates at full speed is never taken for damaged" {
	mkdir -p psamp.data/symbols
	background "$BUILD/fuzz/drive_writer" "$WORK/psamp.data" 7 1000000000 400000 1 >/dev/null
	wait_until assert_report 'any(.notices[]; .code == "rotated")'
	for _ in {1..20}; do
		assert_report '.processes[0] | .state == "running" and .damage == null'
	done
}
