# Real containers: `load ../support/podman`, after common and image. Each test has a store of its
# own, and images are made of this machine's files.

setup() {
	common_setup
	((EUID == 0)) || skip "needs root"
	# Its path goes into the names of sockets, so it must be short.
	STORE=$(mktemp -d /tmp/podman.XXXXXX)
	# These let it run inside another container, too.
	cat >"$STORE/containers.conf" <<-EOF
		[containers]
		netns = "none"
		default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
		[engine]
		runtime = "runc"
		pull_policy = "never"
		cgroup_manager = "cgroupfs"
		events_logger = "none"
		tmp_dir = "$STORE/tmp"
	EOF
	cat >"$STORE/storage.conf" <<-EOF
		[storage]
		driver = "vfs"
		graphroot = "$STORE/root"
		runroot = "$STORE/run"
	EOF
	export CONTAINERS_CONF=$STORE/containers.conf CONTAINERS_STORAGE_CONF=$STORE/storage.conf
}

teardown() {
	if [[ ${STORE:-} ]]; then
		podman pod rm --all --force --time 0
		podman rm --all --force --time 0
		rm -rf "$STORE"
	fi >/dev/null
	common_teardown
}

# import_image NAME FOLDER [INSTRUCTION]...: the instructions are a Dockerfile's.
import_image() {
	local changes=("${@:3}")
	chmod -R a+rX "$2"
	tar -C "$2" -c . | podman import -q "${changes[@]/#/--change=}" - "$1" >/dev/null
}
