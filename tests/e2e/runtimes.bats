#!/usr/bin/env bats
# Node shows its own functions, between native frames.
#
# Needs: node conda:nodejs=26@node26
load ../support/common
load ../support/names

# Also removes the runtimes' maps, so that every test reads the copies in the recording.
record() {
	"$@"
	report_field '"/tmp/perf-\(.processes[].pid).map"' | xargs rm -f
}

assert_quality() {
	assert_report '.complete_stacks >= 0.97 and .named_frames >= 0.95'
}

@test "Node's functions stand between native frames, with either engine" {
	cp "$NAMES/app.js" .
	for launcher in env deny_perf; do
		record as_user "$launcher" psym record -- "$(type -P node)" app.js
		assert_quality
		assert_share 'node::Start.*;work0;fibonacci;fibonacci' 15 100
		assert_share ';work0;.*Json' 0.1 70
	done
}

@test "V8's builtins are named when generated code calls its second copy of them" {
	record psym record -- node -e '
		const words = Array.from({length: 5000}, (_, i) => "w" + i * 7919 % 5003);
		while (process.cpuUsage().user < 700000)
			words.slice().sort((a, b) => a.localeCompare(b));'
	assert_quality
	assert_share ';Builtins_ArrayTimSort' 40 100
}

@test "each process of a Node cluster is named from its own map" {
	record psym record -- node "$NAMES/app.js" 2
	assert_quality
	for id in 1 2; do
		for pid in $(report_field '.processes[].pid'); do
			stack_share ";work$id;" --pid "$pid"
		done | sort -n | jq -cs 'map(. > 0)' >found
		assert_equal "$(<found)" '[false,false,true]'
	done
}

@test "a jitdump names code that Node keeps replacing, in a pack too" {
	cp "$NAMES/replacing.js" .
	record psym record -- node --perf-prof --expose-gc replacing.js
	rm jit-*.dump
	assert_share ';caller[0-9]+;generated[0-9]+' 10 100
	# Only a wrong name could put a function below the caller of another.
	psym export --format folded >stacks
	run -1 grep -P ';caller(\d+);generated(?!\1\b)' stacks
	psym pack -o app.pack
	assert_equal "$(psym export --format folded app.pack)" "$(<stacks)"
}

@test "a jitdump gives optimised code its lines, in a pack too" {
	[[ -x $CONDA/node26/bin/node ]] || skip "conda-forge's Node 26 is not installed"
	record psym record -- "$CONDA/node26/bin/node" --perf-prof --no-turbo-inlining "$NAMES/lines.js"
	psym pack -o app.pack
	for recording in psamp.data app.pack; do
		psym annotate mix "$recording" | grep -E ' ([6-9][0-9]|100)\.[0-9].*// COSTLY$'
	done
}

@test "without a jitdump, replaced code may lack a name but never has a wrong one" {
	record psym record -- node --expose-gc "$NAMES/replacing.js"
	assert_share 'replacing.js:1\);(caller|\[unknown\])' 10 100
	psym export --format folded >stacks
	run -1 grep -P ';caller(\d+);generated(?!\1\b)' stacks
}

@test "under plain LD_PRELOAD the report says which flag Node needs, and the flag is enough" {
	preloaded node "$NAMES/app.js"
	assert_contains "$(psym report)" --perf-basic-prof
	record preloaded node --perf-basic-prof "$NAMES/app.js"
	assert_quality
	assert_share ';fibonacci;fibonacci' 15 100
}

@test "Node's plumbing is folded away, and its functions lead" {
	cp "$NAMES/app.js" .
	psym record -q node app.js
	assert_share 'Builtins_JSEntry.*;fibonacci' 15 100 --frames all
	assert_share 'Builtins_JSEntry' 0 0
	assert_report 'any(.functions[]; .name == "fibonacci" and .language == "javascript")'
	psym report | sed -n '/Hottest path/,/^$/p' | grep work0
}

@test "without its flags, Node gets advice on which to add" {
	preloaded PSAMP_DIR=node node -e 'let x = 0; for (let i = 0; i < 5e7; i++) x = (x * 31 + i) | 0'
	assert_contains "$(psym report node)" "give node --perf-basic-prof"
}
