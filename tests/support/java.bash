# For tests of Java's frames: `load ../support/java`, after common.

CLASSES=$BATS_RUN_TMPDIR/classes

# javas VERSION...: prints the path of each that is installed. "system" is the one on PATH.
javas() {
	local version path
	for version; do
		path=$CONDA/openjdk$version/bin/java
		[[ $version == system ]] && path=$(type -P java)
		[[ ! -x $path ]] || echo "$path"
	done
}

# For setup_file.
compile_java_workloads() {
	local classes
	[[ -d $CLASSES ]] && return
	classes=$(new_work_folder)
	javac --release 11 -encoding UTF-8 -d "$classes" "$ROOT"/tests/workloads/java/*.java
	mv -T "$classes" "$CLASSES" 2>/dev/null || true
}

# record_java [NAME=VALUE]... [LAUNCHER] JAVA [ARG]...: records into a new ./psamp.data. It has no
# privileges if the checkout can be read without them.
record_java() {
	local user=("${AS_USER[@]}")
	as_user test -x "$CONDA" || user=(env)
	rm -rf psamp.data
	"${user[@]}" env "CLASSPATH=$CLASSES" "LD_PRELOAD=$LIBPSAMP" "$@"
}

# assert_java_share REGEX LOW HIGH [ARG]...: as assert_share, without reading debug files.
assert_java_share() {
	assert_share "$@" --names-only
}

# record_shares JAVA SECONDS [LAUNCHER]
record_shares() {
	record_java PSAMP_FREQ=4000 "${3:-env}" "$1" -XX:CompileCommand=quiet \
		-XX:CompileCommand=exclude,Shares::interpreted Shares "$2"
}

# assert_java_shares JAVA SECONDS [LAUNCHER]: the parts of Shares are within 3 points of its clock's.
assert_java_shares() {
	local all part error worst=0
	all=$(record_shares "$@")
	assert_report '.complete_stacks >= 0.99 and .named_frames >= 0.99' --names-only
	psym export --format folded --names-only | grep 'Shares.main(java.lang.String\[\]);Shares.timed(' >timed
	for part in fibonacci inlining interpreted compress stubs; do
		error=$(awk -v "part=;Shares.$part(" -v "own=$(jq ".$part // empty" <<<"$all")" '
			{ whole += $NF } index($0, part) { found += $NF }
			END { error = 100 * found / whole - own; print error < 0 ? -error : error }' timed)
		assert_between "$error" 0 3 || fail "for $part on $1" || return
		worst=$(jq -n "[$worst, $error] | max")
	done
	echo "$worst"
}

# assert_survives_unloading JAVA SECONDS [FLAG]...: at 10,000 Hz it is unharmed, and no name is wrong.
assert_survives_unloading() {
	assert_equal "$(record_java PSAMP_FREQ=10000 "$1" "${@:3}" Unload "$2")" ok
	psym export --format folded --names-only >stacks
	assert_between "$(grep -oP '\.leaf\d{6}' stacks | sort -u | wc -l)" 10 1e6
	! grep -m 3 -P 'via(\d)\(.*Round(?!\1)|[a-z](\d{6})\b.*[a-z](?!\2)\d{6}\b' stacks ||
		fail "a stack has names of two rounds on $1"
	assert_java_share 'unread Java' 0 1
}

# assert_calls_are_in_order JAVA SECONDS [virtual]: each whole stack of Calls has its steps from 1 on.
assert_calls_are_in_order() {
	assert_equal "$(record_java PSAMP_FREQ=10000 "$1" Calls "${@:2}")" ok
	assert_java_share '\.step5\(' 5 100
	assert_java_share 'unread Java' 0 1
	psym export --format folded --names-only | grep -v '^\[\|unread Java' | awk '{
		for (rest = $0; match(rest, /\.step[1-8]\(/); rest = substr(rest, RSTART + RLENGTH))
			if (substr(rest, RSTART + 5, 1) != ++steps[NR]) { print; next }
	}' >disordered
	[[ ! -s disordered ]] || fail "on $1: $(head -n 3 disordered)"
}

# assert_javac_is_whole JAVA SECONDS: 98% of the stacks of javac's own thread reach its main.
assert_javac_is_whole() {
	local sum
	sum=$(CLASSPATH=$CLASSES "$1" Compile 0)
	rm Made.*
	assert_equal "$(record_java PSAMP_FREQ=10000 "$1" Compile "$2")" "$sum"
	rm Made.*
	assert_report '.complete_stacks >= 0.98 and .named_frames >= 0.99' --names-only
	psym export --format folded --names-only | awk '
		/com\.sun\.tools\.javac|unread Java/ { all += $NF }
		/^[^[].*Compile\.main.*com\.sun\.tools\.javac/ { whole += $NF }
		END { print 100 * whole / all }' >whole
	assert_between "$(<whole)" 98 100
}
