# For tests that open an export in its real reader.

# Runs a reader where it has no network, if this machine allows such a namespace.
offline() {
	if unshare -rn true 2>/dev/null; then unshare -rn "$@"; else "$@"; fi
}

# agree FORMAT [ARG]...: prints the names that the reader shows, if its figures are the report's.
agree() {
	offline /usr/bin/python3 -B "$BATS_TEST_DIRNAME/agree.py" "$@"
}
