# What every bats file needs: `load ../support/common`. Each test then runs in an empty folder of
# its own, $WORK. A file with a setup or teardown of its own calls common_setup and common_teardown.
#
#   $ROOT       the checkout                 $PSYM, $LIBPSAMP   the two products
#   $BUILD      its build folder             $WORKLOADS         tests/workloads, built
#   $NPM        setup's node_modules         $CONDA             setup's conda-forge prefixes
#
# The products and workloads are copies that every user can read, even if the checkout is private.
# On PATH are psym and the programs in tests/support: deny_perf and cpu_time.

# shellcheck disable=SC2034 # the variables are for the files that load this one
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$(cd "$ROOT" && realpath "${BUILD:-build}")
NPM=$ROOT/tests/node_modules
CONDA=$ROOT/.cache/conda
STAGE=$BATS_RUN_TMPDIR/stage
PSYM=$STAGE/psym
LIBPSAMP=$STAGE/libpsamp.so
WORKLOADS=$STAGE/workloads
PATH=$STAGE:$STAGE/support:$PATH:/usr/sbin:$NPM/.bin:$CONDA/gprof2dot/bin
unset "${!PSAMP_@}" DEBUGINFOD_URLS MAKEFLAGS MAKELEVEL

# shellcheck source=tests/support/profile.bash
source "$ROOT/tests/support/profile.bash"

if mkdir "$STAGE" 2>/dev/null; then
	find "$BUILD" "$BUILD/tests" -maxdepth 1 \
		\( -name psym -o -name libpsamp.so -o -name workloads -o -name support \) \
		-exec cp -a -t "$STAGE" {} +
	chmod -R a+rX "$STAGE"
	chmod a+x "$BATS_RUN_TMPDIR"
fi

# Makes a new folder that the unprivileged user can write to, and prints its path.
new_work_folder() {
	local folder
	folder=$(mktemp -d "$BATS_RUN_TMPDIR/work.XXXXXX")
	chmod 777 "$folder"
	echo "$folder"
}

common_setup() {
	WORK=$(new_work_folder)
	BACKGROUND_GROUPS=()
	cd "$WORK" || return
}

common_teardown() {
	local group
	for group in "${BACKGROUND_GROUPS[@]}"; do
		kill -KILL -- "-$group" 2>/dev/null || true
	done
	cd / && rm -rf "$WORK"
}

setup() {
	common_setup
}

teardown() {
	common_teardown
}

# A prefix for commands: runs them as nobody if we are root. Unlike as_user, it is no function, so
# it can follow `background`, `timeout` or `cpu_time`.
AS_USER=(env)
if ((EUID == 0)); then
	AS_USER=(setpriv --reuid 65534 --regid 65534 --clear-groups env HOME=/nonexistent
		"PATH=$STAGE:$STAGE/support:/usr/local/bin:/usr/bin:/bin:/usr/sbin")
fi

# as_user [NAME=VALUE]... CMD...: runs CMD without privileges.
as_user() {
	"${AS_USER[@]}" "$@"
}

# preloaded [NAME=VALUE]... CMD...: records CMD into ./psamp.data by plain LD_PRELOAD.
preloaded() {
	env "LD_PRELOAD=$LIBPSAMP" "$@"
}

# project_make ARG...: runs make in the checkout. Files that run side by side take turns.
project_make() {
	flock "$BUILD" make -s -C "$ROOT" "BUILD=$(realpath --relative-base="$ROOT" "$BUILD")" "$@"
}

# on_terminal COLUMNS CMD...: what CMD prints on a terminal of that width, without colour. CMD is a
# program, not a function.
on_terminal() (
	set -o pipefail
	SHELL=$BASH TERM=xterm NO_COLOR=1 script -qec "stty cols $1 rows 24; $(printf '%q ' "${@:2}")" \
		/dev/null </dev/null | sed 's/\r$//; s/.*\r//; s/\x1b\[K//g'
)

# first_screen CMD...: the first 24 rows that CMD shows at 80 by 24. Long lines wrap, as they do there.
first_screen() {
	local text
	text=$(on_terminal 80 "$@") || fail "failed: $*: $text" || return
	LC_ALL=C.UTF-8 sed -E 's/(.{80})/\1\n/g; s/\n$//' <<<"$text" | sed -n 1,24p
}

first_allowed_cpu() {
	awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status
}

# background CMD...: starts CMD as $!, in a process group that is killed when the test ends.
background() {
	setsid "$@" 3>&- &
	BACKGROUND_GROUPS+=("$!")
}

# wait_until CMD...: waits for CMD to succeed, for about a minute at most.
wait_until() {
	local deadline=$((SECONDS + 60))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
		sleep 0.05
	done
}

# Prints a TCP port that is free on the loopback address.
free_port() {
	/usr/bin/python3 -c \
		'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

fail() {
	echo "$*" >&2
	return 1
}

# does_not_apply REASON: skips a test that has no meaning here. Unlike skip, CI allows it.
does_not_apply() {
	skip "does not apply: $1"
}

# has_phrase TEXT PART: also where the report has wrapped it, in a warning or its summary.
has_phrase() {
	[[ $1 == *"$2"* || ($1 == *"Command  "* && ${1//$'\n         '/ } == *"$2"*) ]]
}

# assert_contains TEXT PART
assert_contains() {
	has_phrase "$1" "$2" || fail "expected \"$2\" in: $1"
}

# assert_lacks TEXT PART
assert_lacks() {
	! has_phrase "$1" "$2" || fail "did not expect \"$2\" in: $1"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] || fail "expected \"$2\", got \"$1\""
}

# assert_between VALUE LOW HIGH: for decimal numbers; anything else fails.
assert_between() {
	jq -en "($1) as \$v | (\$v | type) == \"number\" and \$v >= ($2) and \$v <= ($3)" >/dev/null ||
		fail "expected $2 to $3, got \"$1\""
}

# assert_near VALUE EXPECTED PERCENT
assert_near() {
	assert_between "$1" "($2) * (1 - $3 / 100)" "($2) * (1 + $3 / 100)"
}
