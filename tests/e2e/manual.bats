#!/usr/bin/env bats
# The manual's worked example works as it is written, and its troubleshooting page is complete.
#
# Core test

load ../support/common

GUIDE=$ROOT/docs/getting-started.md

# Runs the guide's commands, and keeps the output of each `psym NAME` in NAME.out.
follow_guide() {
	awk '/^```/ { is_c = $0 == "```c"; next } is_c' "$GUIDE" | install -m 666 /dev/stdin words.c
	local command name
	while read -r _ command; do
		read -r _ name _ <<<"$command"
		[[ $command == psym* ]] || name=other
		as_user "$@" bash -e -o pipefail -c "$command" </dev/null >>"$name.out"
	done < <(grep '^\$ ' "$GUIDE")
}

assert_guide_holds() {
	assert_equal "$(<record.out)" $'2000000 words\n2000000 words'
	assert_contains "$(grep -m 1 -E '^ +[0-9.]+ s ' report.out)" strlen
	assert_contains "$(head -n 24 report.out)" lowercase
	assert_contains "$(grep -m 1 -E '^ +(100|[5-9][0-9])\.[0-9]%' annotate.out)" 'i < strlen(text)'
	grep -E '^- .*everything' diff.out
	grep -E '^- .*(strlen|lowercase)' diff.out
	grep -q '<html' flame.html
}

@test "the getting-started guide leads to the slow line, and shows that its fix worked" {
	follow_guide
	assert_guide_holds
}

@test "the getting-started guide works with perf events refused" {
	follow_guide deny_perf
	assert_guide_holds
}

# The codes in the calls that raise a notice, which may span lines.
notice_codes() {
	grep -rhzoP --include='*.c' '\bnotices_(warn|inform)\)?\(\s*[^,;]+,\s*"\K[^"]+' \
		"$ROOT/symbolize" "$ROOT/tools" | tr '\0' '\n'
}

@test "troubleshooting has an entry for every code of a notice, and for no other" {
	local codes
	codes=$(notice_codes | sort -u)
	assert_contains "$codes" timer-engine
	# shellcheck disable=SC2016 # Markdown's backquotes
	grep -oP '^\|[^|]+\| `\K[a-z-]+(?=` \|)' "$ROOT/docs/troubleshooting.md" | sort -u |
		diff - <(echo "$codes")
}
