#!/usr/bin/env bats
# Functions that a log names itself, as it does Python's and Java's, in written logs.
#
# Core test
load ../support/common

write_service() {
	printf '%s\n' 'def parse(text):' '    words = text.split()' '    return sorted(words)' >app.py
	touch -d 2020-01-01 app.py
	write_logs psamp.data <<-EOF
		log cpu_ms=1000
		function name=py::parse file=$WORK/app.py first_line=1
		function name=App.run() language=3
		function name=schedule language=1
		sample stack=main;py::parse@2 count=100
		sample stack=main;py::parse@3;sort count=300
		sample stack=main;App.run()@7;@0;schedule@0 count=600
	EOF
}

@test "logged functions keep their language, file and place among native frames, also in a pack" {
	write_service
	psym pack -o service.pack
	for recording in psamp.data service.pack; do
		assert_report '[.functions[] | {(.name): .language}] | add == {"main": "native",
			"sort": "native", "py::parse": "python", "App.run()": "java", "[gap]": "native",
			"schedule": "kernel"}' "$recording"
		assert_equal "$(report_field '.functions[] | select(.name == "py::parse") | .file' "$recording")" \
			"$WORK/app.py"
		assert_share '^main;py::parse;sort$' 30 30 "$recording"
		assert_share '^main;App.run\(\);\[gap\];schedule$' 60 60 "$recording"
	done
}

# shellcheck disable=SC2154 # run sets stderr
@test "annotate gives a logged function's time by source line" {
	write_service
	run -0 --separate-stderr psym annotate py::parse
	assert_equal "$stderr" ""
	grep -E '25\.0.* 2 +words = text.split' <<<"$output"
	grep -E '75\.0.* 3 +return sorted' <<<"$output"
}

@test "dump shows logged functions, their frames and marks" {
	write_service
	psym dump --json | jq -se '
		(map(select(.kind == "function")) | .[0].name == "py::parse" and .[1].language == "java") and
		(map(select(.kind == "stack"))[2].frames[1:3] == [["function", 1, 7], ["mark", "[gap]"]])'
}
