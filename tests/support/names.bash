# For tests of names: `load ../support/names`, after common.

NAMES=$ROOT/tests/workloads/names

# addresses_in FILE REGEX: every address of the functions whose demangled symbol matches.
addresses_in() {
	local start size
	nm -CS --defined-only "$1" | PATTERN=$2 awk '
		{ name = $0; sub(/^[^ ]+ [^ ]+ [tTwW] /, "", name) }
		name ~ ENVIRON["PATTERN"] { print $1, $2 }' |
		while read -r start size; do
			# shellcheck disable=SC2046 # one argument per number
			printf '%#x\n' $(seq $((16#$start)) $((16#$start + 16#$size - 1)))
		done
}

# chains FILE [ARG]...: the distinct answers for the addresses on stdin, as "inner@a.c:1 < outer@...".
chains() {
	psym symbolize --json -e "$@" | jq -r '
		[.frames[] | .function + if .file then "@\(.file | sub(".*/"; "")):\(.line)" else "" end]
		| join(" < ")' | sort -u
}

# marked SOURCE MARK: "SOURCE:LINE" of the line in workloads/names that ends in that comment.
marked() {
	echo "$1:$(grep -nE "(/\*|//) $2( \*/)?\$" "$NAMES/$1" | cut -d: -f1)"
}

# The frames of the innermost statement of app.c.
c_chain() {
	echo "innermost@$(marked app.c INNERMOST) < middle@$(marked app.c MIDDLE) <" \
		"churn@$(marked app.c CHURN)"
}

# assert_c_chain FILE [ARG]...: FILE, built from app.c, gives that chain for ./addresses.
assert_c_chain() {
	assert_contains "$(chains "$@" <addresses)" "$(c_chain)"
}

# build_app COMPILER [FLAG]...: builds app.c as ./app, and lists churn's addresses in ./addresses.
build_app() {
	"$@" -O2 -c "$NAMES/app.c" -o app.o
	"$@" -O2 app.o -o app
	addresses_in app '^churn' >addresses
}

build_id() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# Moves ./app's symbols and DWARF to ./app.debug.
split_debug_file() {
	objcopy --only-keep-debug app app.debug
	strip app
}
