# Container images made of plain folders, run by bubblewrap.

need_namespaces() {
	local why
	why=$(as_user bwrap --unshare-user --unshare-pid --ro-bind / / true 2>&1) ||
		skip "this machine forbids user namespaces: $why"
}

# add_libraries IMAGE FILE...: copies the system's libraries that they need.
add_libraries() {
	local library
	for library in $(ldd "${@:2}" | grep -oP '\s\K/\S+' | sort -u); do
		install -D "$library" "$1$library"
	done
}

# add_to_image IMAGE PROGRAM: copies it to /app, with the libraries that it needs and no others.
add_to_image() {
	mkdir -p "$1"/{app,out,psamp,proc,tmp}
	cp "$2" "$1/app"
	add_libraries "$1" "$2"
	chmod -R a+rX "$1"
}

# contained IMAGE RECORDER [BWRAP_FLAG]... CMD...: runs CMD as PID 1 of a container with a read-only
# root and no /proc, as a user without capabilities. The folder RECORDER is at /psamp, ./out at /out.
contained() {
	install -d -m 777 out
	as_user bwrap --unshare-user --unshare-pid --unshare-net --as-pid-1 --die-with-parent \
		--uid 1000 --gid 1000 --cap-drop ALL --clearenv --chdir / \
		--ro-bind "$1" / --ro-bind "$2" /psamp --bind out /out "${@:3}"
}

# As contained, recorded into ./out by plain LD_PRELOAD.
recorded_in() {
	contained "$1" "$2" --setenv LD_PRELOAD /psamp/libpsamp.so --setenv PSAMP_DIR /out "${@:3}"
}
