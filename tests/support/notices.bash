# Questions about a report's notices: `load ../support/notices`, after common.

# assert_notice CODE MESSAGE REMEDY [ARG]...: one with that code matches both regular expressions.
# A notice without a remedy has the remedy "none".
assert_notice() {
	local notices
	notices=$(report_field .notices "${@:4}")
	jq -e --arg code "$1" --arg message "$2" --arg remedy "$3" 'any(.[]; .code == $code and
		(.message | test($message)) and (.remedy // "none" | test($remedy)))' <<<"$notices" \
		>/dev/null || fail "expected $1, \"$2\" and \"$3\" in: $notices"
}

# assert_no_notice REGEX [ARG]...: there are samples, and no notice's code, message or remedy matches.
assert_no_notice() {
	assert_report ".samples > 0 and all(.notices[]; [.code, .message, .remedy] | tostring | test(\"$1\") | not)" \
		"${@:2}"
}
