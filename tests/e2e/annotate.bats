# psym annotate, on a program that each test may edit, rebuild or move.
# Needs: g++ llvm node

load ../support/common

setup_file() {
	HOME_FOLDER=$(new_work_folder)
	export HOME_FOLDER
	cd "$HOME_FOLDER" || return
	preloaded "$WORKLOADS/orchard" 1.5
}

orchard() {
	psym annotate "$@" "$HOME_FOLDER/psamp.data"
}

marked_line() {
	grep -n "mark: $1\$" "$ROOT/tests/workloads/orchard.cc" | cut -d: -f1
}

# assert_json CONDITION: for $output.
assert_json() {
	jq -e "$1" <<<"$output" >/dev/null || fail "expected $1 in: $output"
}

# build_spin [FLAG]...: builds src/spin.c, whose line 5 is hot, as ./spin, and records it.
build_spin() {
	mkdir -p src
	printf '%s\n' '#include <time.h>' \
		'static volatile unsigned long sink;' \
		'__attribute__((noipa)) static void spin(void)' \
		'{' \
		$'\tfor (int i = 0; i < 1000000; i++) sink += i; /* hot <\e[2J\xff> */' \
		'}' \
		'int main(void) { while (clock() < CLOCKS_PER_SEC / 5) spin(); }' >src/spin.c
	touch -d '1 hour ago' src/spin.c
	gcc -O1 "$@" "$PWD/src/spin.c" -o spin
	preloaded ./spin
}

@test "two loops of 3:1 get their shares of the function" {
	run -0 orchard --json press
	assert_between "$(jq "100 * (.lines[] | select(.line == $(marked_line three)) | .self_seconds)
		/ .self_seconds" <<<"$output")" 60 90
	assert_json ".lines[] | select(.line == $(marked_line one)) | .text | test(\"i < n;\")"
}

@test "lines and instructions each add up to the report's figures" {
	local name expected part
	for name in press plant stir; do
		expected=$(report_field "first(.functions[] | select(.name | test(\"^(orchard::)?$name\")))" \
			--limit 0 "$HOME_FOLDER/psamp.data")
		run -0 --separate-stderr orchard --json "$(jq -r .name <<<"$expected")"
		for part in lines instructions; do
			assert_near "$(jq "[.${part}[].self_seconds] | add" <<<"$output")" \
				"$(jq .self_seconds <<<"$expected")" 0.001
			assert_near "$(jq "[.${part}[].total_seconds] | add" <<<"$output")" \
				"$(jq .total_seconds <<<"$expected")" 0.001
		done
	done
}

@test "the instructions are objdump's, each under its source line" {
	run -0 orchard --json press
	assert_equal "$(jq -r '.instructions[].address' <<<"$output")" \
		"$(objdump --disassemble=_ZN7orchard5pressEm --no-show-raw-insn "$WORKLOADS/orchard" |
			sed -n 's/^ *\([0-9a-f]*\):\t.*/0x\1/p')"
	run -0 orchard press
	grep -A8 "orchard.cc:$(marked_line three)  for (int i" <<<"$output" |
		grep -qE '^ +[0-9.]+% +[0-9.]+% +[0-9a-f]+  [a-z]+ '
}

@test "a callee's time is on the call, counted once under recursion" {
	run -0 orchard --json 'orchard::water(unsigned long, int)'
	assert_json '([.lines[], .instructions[] | .total_seconds] | max) <= .total_seconds'
	assert_json '.instructions | max_by(.total_seconds) | .target | test("^orchard::water")'
}

@test "an inlined function is shown inside the function that holds it" {
	run -0 orchard --json stir
	assert_json "$(marked_line stir) - (.lines | max_by(.self_seconds) | .line) | IN(0, 1)"
	assert_json 'all(.instructions[]; .inlined_into == "orchard::water(unsigned long)")'
	assert_json 'all(.instructions[]; .text | startswith("ret") | not)'
	run -0 orchard --json 'orchard::water(unsigned long)'
	assert_json "(.lines | max_by(.total_seconds) | .line) == $(marked_line water)"
	assert_json '.instructions | max_by(.total_seconds) | .inlined | test("stir")'
}

@test "a long function is cut to its hot parts unless --full is given" {
	run -0 orchard plant
	local short=${#lines[@]}
	assert_contains "$output" " ..."$'\n'
	run -0 orchard --full plant
	((${#lines[@]} > short))
	run -0 orchard --lines plant
	assert_lacks "$output" Instructions
}

@test "an unknown or ambiguous name lists the candidates" {
	run -1 orchard pressx
	assert_contains "$output" "did you mean orchard::press"
	run -1 orchard water
	assert_contains "$output" "'orchard::water(unsigned long)'"
	assert_contains "$output" "'orchard::water(unsigned long, int)'"
	run -1 orchard '[system]'
	assert_contains "$output" "is not a function"
	run -2 psym annotate
	assert_contains "$output" "name the function"
}

@test "moved sources give line numbers, and --source-map brings their text back" {
	build_spin -g
	mv src moved
	run -0 psym annotate spin
	assert_contains "$output" "spin.c:5"
	assert_contains "$output" "--source-map"
	assert_lacks "$output" "sink += i"
	run -0 psym annotate --source-map "$PWD/sr=$PWD/moved" spin
	assert_lacks "$output" "sink += i"
	run -0 psym annotate --source-map "$PWD/src/=moved" spin
	assert_contains "$output" 'sink += i; /* hot <\x1b[2J\xff> */'
	assert_lacks "$output" warning
	run -2 psym annotate --source-map moved spin
	assert_contains "$output" OLD=NEW
}

@test "a source that changed after the build is marked" {
	build_spin -g
	sed -i '1i /* moves every line */' src/spin.c
	run -0 --separate-stderr psym annotate spin
	assert_contains "$output" "may differ from what was built"
	run -0 --separate-stderr psym annotate --json spin
	assert_json '.sources[0].stale and (.warnings[0].message | test("is newer than"))'
	echo 'int other;' >src/spin.c
	touch -d '1 hour ago' src/spin.c
	run -0 psym annotate spin
	assert_contains "$output" "is shorter than"
}

@test "a pipe in the place of a source is not read" {
	build_spin -g
	rm src/spin.c
	mkfifo src/spin.c
	run -0 timeout 60 psym annotate spin
	assert_contains "$output" "was not found"
}

@test "a rebuilt file's instructions are never shown, and --symfs finds the original" {
	build_spin -g
	mkdir -- -kept
	mv spin ./-kept/
	gcc -O0 -g src/spin.c -o spin
	run -0 --separate-stderr psym annotate --json spin
	assert_json '.instructions | length > 0 and all(.text == null)'
	assert_json '.warnings[0] | (.message | test("rebuilt")) and (.remedy | test("--symfs"))'
	run -0 --separate-stderr psym annotate --json --symfs=-kept spin
	assert_json '.instructions | length > 0 and all(.text != null)'
}

@test "a stripped function gets its instructions, with no borrowed names" {
	build_spin -s -rdynamic
	run -0 psym annotate "$(report_field '.functions | max_by(.self_seconds) | .name')"
	assert_contains "$output" "has no line numbers"
	grep -qE '^ +[0-9.]+% +[0-9.]+% +[0-9a-f]+  [a-z]+ ' <<<"$output"
	assert_lacks "$output" "<"
}

@test "without objdump the lines are still shown, with what to install" {
	run -0 env PATH=/nonexistent "$PSYM" annotate press "$HOME_FOLDER/psamp.data"
	assert_contains "$output" "mark: three"
	assert_contains "$output" "install binutils"
}

@test "llvm-objdump gives the same addresses" {
	run -0 orchard --json --objdump llvm-objdump press
	assert_equal "$(jq -c '[.instructions[].address]' <<<"$output")" \
		"$(orchard --json press | jq -c '[.instructions[].address]')"
}

@test "a JavaScript function gets its time and the reason that it has no instructions" {
	psym record -- node -e '
		const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2));
		while (process.cpuUsage().user < 300000) fib(20);'
	run -0 --separate-stderr psym annotate --json fib
	assert_json '.self_seconds > 0 and (.warnings[0].message | test("generated at run time"))'
	assert_json 'all(.lines[]; .line == null)'
}
