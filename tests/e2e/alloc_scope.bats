#!/usr/bin/env bats
# alloc says what it counts, and how much of the growth in resident memory that explains.
#
# Needs: go java node python3

load ../support/common
load ../support/notices
load ../support/scenario

# assert_explains PERCENT_LOW PERCENT_HIGH MB_LOW MB_HIGH
assert_explains() {
	local message
	message=$(report_field '.notices[] | select(.code == "alloc-scope").message' --names-only)
	[[ $message =~ explain\ ([0-9]+)%\ of\ the\ ([0-9.]+)\ MB ]] || fail "no figures in: $message" || return
	local figures=("${BASH_REMATCH[@]}")
	assert_between "${figures[1]}" "$1" "$2" && assert_between "${figures[2]}" "$3" "$4"
}

@test "blocks that explain the growth give a note, and mmap a warning on the first screen" {
	record_scenario PSAMP_EVENT=alloc troubles holding 100 0
	assert_notice alloc-scope 'only malloc and new' '^none$'
	assert_explains 88 100 98 114
	assert_lacks "$(psym report)" warning:
	record_scenario PSAMP_EVENT=alloc troubles holding 20 80
	assert_explains 17 21 98 114
	assert_contains "$(first_screen psym report)" "warning: only malloc and new are counted, not mmap"
}

@test "growth is that of one process, and none is claimed under a filter" {
	record_scenario PSAMP_EVENT=alloc troubles holding_in_children 20 80
	assert_explains 17 21 98 114
	assert_notice alloc-scope 'of troubles \(pid' page-faults
	assert_no_notice explain --focus holding
}

@test "the peak of the program before an exec is not taken for growth" {
	as_user /usr/bin/python3 -c 'import os, sys; held = b"x" * 200_000_000; os.execvp("env", sys.argv[1:])' \
		env PSAMP_EVENT=alloc "LD_PRELOAD=$LIBPSAMP" "$WORKLOADS/troubles" holding 20 0
	assert_no_notice explain
}

@test "a JVM's heap is said to be missing" {
	cat >Keep.java <<-'EOF'
		public class Keep {
			static byte[][] kept = new byte[200000][];
			public static void main(String[] none) { for (int i = 0; i < kept.length; i++) kept[i] = new byte[1000]; }
		}
	EOF
	javac Keep.java
	as_user psym record -q -e alloc java -Xmx400m Keep
	assert_explains 0 20 200 600
	assert_contains "$(first_screen psym report --names-only)" "warning: only malloc and new are counted, not the Java heap"
}

@test "so is Go's, though Go calls neither malloc nor exit" {
	cat >keep.go <<-'EOF'
		package main
		import "C"
		var kept [][]byte
		func main() {
			for i := 0; i < 200000; i++ {
				block := make([]byte, 1000)
				for k := range block { block[k] = byte(k) }
				kept = append(kept, block)
			}
		}
	EOF
	GOCACHE=${GOCACHE:-$WORK/cache} go build keep.go
	as_user psym record -q -e alloc ./keep
	assert_explains 0 1 100 300
	assert_contains "$(first_screen psym report)" "warning: only malloc and new are counted, not Go's heap"
}

@test "and Node's" {
	as_user psym record -q -e alloc node -e 'Array.from({length: 1e6}, (_, i) => ({i}))'
	assert_notice alloc-scope 'not the JavaScript heap; they explain' heap-prof --names-only
}

@test "Python's small objects are counted once PYTHONMALLOC is set" {
	local program='kept = [bytes(400) for _ in range(250_000)]'
	as_user psym record -q -e alloc /usr/bin/python3 -c "$program"
	assert_notice alloc-scope "not Python's small objects" PYTHONMALLOC=malloc --names-only
	assert_explains 0 15 100 140
	rm -r psamp.data
	as_user PYTHONMALLOC=malloc psym record -q -e alloc /usr/bin/python3 -c "$program"
	assert_no_notice 'PYTHONMALLOC|small objects' --names-only
	assert_explains 75 100 100 140
}
