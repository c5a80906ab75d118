#!/usr/bin/env bats
# Functions that share a name stay apart, and a name that stands for several functions says so.
#
# Needs: g++ lld node rust
load ../support/common

SPIN='static volatile unsigned long sink;
#define SPIN(ms) for (clock_t end = clock() + (ms) * 1000; clock() < end;) \
	for (int i = 0; i < 200000; i++) sink = sink + 1'

# source_file PATH CODE
source_file() {
	mkdir -p "$(dirname "$1")"
	printf '#include <time.h>\n%s\n%s\n' "$SPIN" "$2" >"$1"
}

# assert_pair NAME: there are two such functions, with 0.6 s and 0.2 s.
assert_pair() {
	assert_report "[.functions[] | select(.name == \"$1\").total_seconds] | sort |
		length == 2 and .[0] > 0.1 and .[0] < 0.35 and .[1] > 0.4"
}

@test "two JavaScript methods of one name are two functions, also on one line" {
	cp "$ROOT/tests/workloads/namesakes/jobs.js" .
	psym record -- node jobs.js 600 200
	assert_pair run
	assert_contains "$(psym report)" run@jobs.js:4
	assert_share ';run@jobs.js:3(;|$)' 45 85
	assert_report '.seconds < 0.35' --focus run@jobs.js:4
	sed 1d jobs.js | tr -d '\n' >small.js
	psym record -- node small.js 600 200
	assert_pair run
	assert_share ';run@small.js:1:[0-9]+(;|$)' 70 100
}

@test "a diff tells namesakes apart after their lines have moved" {
	# version DIR FIRST_LINE SECOND_LINE SECOND_MS
	version() {
		write_logs "$1" <<-END
			log run=$2$3
			function name=run file=/$1/jobs.py first_line=$2
			sample stack=main;run@$2 count=500
			function name=run file=/$1/jobs.py first_line=$3
			sample stack=main;run@$3 count=$4
		END
	}
	version old 10 11 200
	for lines in "10 11" "11 12" "10 15" "13 20"; do
		rm -rf new
		version new "${lines% *}" "${lines#* }" 400
		assert_equal "$(psym diff --json old new | jq -c '[.functions[] | select(.name == "run") |
			[.first_line, .self.before, .self.after]]')" \
			"[[${lines#* },0.2,0.4],[${lines% *},0.5,0.5]]"
		assert_contains "$(psym diff old new)" "run@jobs.py:${lines#* }"
	done
}

@test "static functions stay apart in files of one name, and without debug information" {
	local step='__attribute__((noipa)) static void step(void)'
	source_file in/util.c "$step { SPIN(600); } void first(void) { step(); }"
	source_file out/util.c "$step { SPIN(200); } void second(void) { step(); }"
	echo 'void first(void), second(void); int main(void) { first(); second(); }' >main.c
	cc -O2 -g main.c in/util.c out/util.c -o with_lines
	psym record -- ./with_lines
	assert_pair step
	assert_share ';step@in/util.c(;|$)' 60 85
	cp out/util.c other.c
	cc -O2 main.c in/util.c other.c -o without_lines
	psym record -- ./without_lines
	assert_pair step
}

@test "a name that the linker has folded with another is marked, and an alias is not" {
	source_file twins.c '#define KEPT __attribute__((noipa))
		KEPT void encode(void) { SPIN(100); }
		KEPT void decode(void) { SPIN(100); }
		KEPT void single(void) { SPIN(101); }
		void old_name(void) __attribute__((weak, alias("single")));
		int main(void) { encode(); decode(); single(); }'
	sed /old_name/d twins.c >twins.cc
	for source in twins.c twins.cc; do
		gcc -O2 -g -ffunction-sections -fuse-ld=lld -Wl,--icf=all $source -o twins
		psym record -- ./twins
		assert_share ';main;..code(\(\))? \[linker-folded\](;|$)' 50 80
		assert_share ';main;single(\(\))?(;|$)' 20 50
	done
	psym pack -o twins.pack
	rm twins
	assert_share 'linker-folded' 90 100 --focus decode twins.pack
}

@test "a C++ namespace called core is the program's own" {
	source_file app.cc '#include <stdlib.h>
		namespace core { __attribute__((noipa)) void poll(int ms) {
			for (clock_t end = clock() + ms * 1000; clock() < end;)
				for (int i = 0; i < 100000; i++) rand(); } }
		int main(int argc, char **) { core::poll(argc * argc * 250); return 0; }'
	g++ -O2 -g app.cc -o app
	psym record -o old -- ./app
	psym record -o new -- ./app slower
	run -3 psym diff --json --fail-above 20 old new
	assert_equal "$(jq -r '.regressions[0].name' <<<"$output")" "core::poll(int)"
}

@test "Rust's core is still a library, also without debug information" {
	cat >app.rs <<-'END'
		#[inline(never)]
		fn order(rounds: usize) -> u32 {
		    let mut items: Vec<u32> = (0..50_000).collect();
		    for _ in 0..rounds {
		        items.iter_mut().for_each(|item| *item = item.wrapping_mul(2654435761) + 1 >> 1);
		        items.sort_unstable();
		    }
		    items[0]
		}
		fn main() { println!("{}", order(300 * std::env::args().count())); }
	END
	rustc -O app.rs
	psym record -- ./app
	assert_share 'core::slice::sort' 30 100
	psym diff --json psamp.data psamp.data | jq -e '[.functions[] |
		select(.name | startswith("core::slice::sort")).blamed.after] | max == 0'
}
