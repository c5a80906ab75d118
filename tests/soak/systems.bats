#!/usr/bin/env bats
# psamp builds with newer compilers, and is right on a newer system.
#
# Runs alone: beside stress-ng or javac, the accuracy tests' programs are preempted so often that
# they rightly stay at a low rate. tests/e2e/paced.bats has that case.
# Long soak needs: bubblewrap debootstrap debian-archive-keyring
# Long soak needs: debian13:bats debian13:jq debian13:g++ debian13:clang
# Long soak needs: conda:gcc_impl_linux-64=15@gcc15 conda:gcc_impl_linux-64=16@gcc16
# shellcheck disable=SC2016 # the inner shell expands

load soak

DEBIAN13=$ROOT/.cache/debian13

setup() {
	! is_short || does_not_apply "only the long soak has other systems"
	[[ -s $DEBIAN13/installed ]] || skip "needs tools/dev/setup long-soak"
	common_setup
}

# on_debian13 CMD...: runs CMD in the checkout, read-only. Builds go to /builds, which is kept.
on_debian13() {
	mkdir -p "$BUILD/debian13"
	bwrap --ro-bind "$DEBIAN13/root/usr" /usr --ro-bind "$DEBIAN13/root/etc" /etc \
		--symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
		--dev /dev --proc /proc --ro-bind /sys /sys --perms 1777 --tmpfs /tmp \
		--ro-bind "$ROOT" /psamp --ro-bind "$CONDA" /conda --bind "$BUILD/debian13" /builds \
		--chdir /psamp --die-with-parent --clearenv --setenv PATH /usr/bin:/usr/sbin \
		--setenv NO_SKIPS "${NO_SKIPS:-}" --setenv WERROR 1 "$@" 3>&-
}

# builds_and_is_right NAME CC: no warning, the rules of `make check` hold, and so do the figures.
builds_and_is_right() {
	on_debian13 make -s -k -j"$(nproc)" "BUILD=/builds/$1" "CC=$2" check
	on_debian13 make -s -k -j"$(nproc)" "BUILD=/builds/$1" test-programs
	on_debian13 env PSAMP_DIR=/tmp/psamp.data "/builds/$1/psym" doctor
	run -0 on_debian13 env "BUILD=/builds/$1" tests/support/run tests/e2e/accuracy.bats
	tally "$(on_debian13 "${2%% *}" --version | head -n 1): ${lines[-1]}"
}

# conda-forge's gcc, with the tree's headers, libraries and linker in place of its own.
conda_gcc() {
	[[ -f $CONDA/gcc$1/installed ]] || skip "needs conda-forge's gcc $1"
	builds_and_is_right "gcc$1" "/conda/gcc$1/bin/x86_64-conda-linux-gnu-gcc --sysroot=/ \
		-isystem /usr/include/x86_64-linux-gnu -B/usr/lib/x86_64-linux-gnu -B/usr/bin"
}

@test "Debian 13's gcc builds psamp without a warning, and the accuracy tests pass there" {
	builds_and_is_right gcc gcc
}

@test "so does its clang" {
	builds_and_is_right clang clang
}

@test "so does gcc 15" {
	conda_gcc 15
}

@test "so does gcc 16" {
	conda_gcc 16
}

@test "with glibc 2.41, the calls of dd are named, and no helper of cancellation shows" {
	on_debian13 make -s -k -j"$(nproc)" BUILD=/builds/gcc
	on_debian13 --bind "$WORK" /out --chdir /out --setenv PATH /builds/gcc:/usr/bin sh -ec '
		psym record -q -- dd if=/dev/urandom of=/dev/null bs=16k count=20000 status=none
		psym export --format folded >stacks'
	assert_lacks "$(<stacks)" cancel
	assert_share ';read;\[system\];\[syscall read\]$' 85 100 --symfs "$DEBIAN13/root"
	assert_share 'syscall \?' 0 1 --symfs "$DEBIAN13/root"
}
