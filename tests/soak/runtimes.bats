#!/usr/bin/env bats
# Runtimes, allocators and sanitizers that use signals, threads and stacks in ways of their own.
#
# Needs: g++ clang libclang-rt-dev go rust java node libjemalloc2 libtcmalloc-minimal4

load soak

library() {
	PATH=$PATH:/sbin ldconfig -p | awk -v name="$1" '$1 == name { print $NF; exit }' | grep .
}

build_churn() {
	"$@" -O2 -g -pthread "$PROGRAMS/churn.cc" -o churn
}

@test "Node runs unharmed" {
	cp "$PROGRAMS/churn.js" .
	assert_unharmed "$(command -v node)" churn.js
}

@test "Java runs unharmed" {
	javac -d . "$PROGRAMS/Churn.java"
	assert_unharmed "$(command -v java)" -Xmx64m Churn
}

@test "Go runs unharmed" {
	GOCACHE=$WORK/cache CGO_ENABLED=1 go build -o churn "$PROGRAMS/churn.go"
	assert_unharmed ./churn
}

@test "Rust runs unharmed" {
	rustc -O --edition 2021 "$PROGRAMS/churn.rs"
	assert_unharmed ./churn
}

@test "a program with jemalloc runs unharmed" {
	build_churn g++
	allocator=$(library libjemalloc.so.2)
	ALSO_PRELOAD=$allocator assert_unharmed MALLOC_CONF=background_thread:true ./churn
}

@test "a program with tcmalloc runs unharmed" {
	build_churn g++
	allocator=$(library libtcmalloc_minimal.so.4)
	ALSO_PRELOAD=$allocator assert_unharmed ./churn
}

@test "GCC's AddressSanitizer runs unharmed" {
	build_churn g++ -fsanitize=address
	assert_unharmed ./churn
}

@test "clang's AddressSanitizer runs unharmed" {
	build_churn clang++ -fsanitize=address
	assert_unharmed ./churn
}
