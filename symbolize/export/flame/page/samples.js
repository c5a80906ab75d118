// Which weight each thread has in a range of time, by the rules of --from and --to. A range is a
// pair of slices: the first one in it and the first one after it. null is the whole recording.

// A thread is under one name and label. It has one series of samples for each program it executed.
let processes, threads;

function loadThreads() {
	const byKey = new Map();
	for (const series of data.threads ?? []) {
		const { process, tid, name, label } = series;
		const key = JSON.stringify([process, tid, name, label]);
		if (!byKey.has(key)) byKey.set(key, { process, tid, name, label, series: [] });
		byKey.get(key).series.push(series);
	}
	processes = data.processes ?? [];
	threads = [...byKey.values()];
}

const hasIdleWaits = () => !!data.threads?.some(({ idle }) => idle.cells.length);

// The first and the last slice may reach beyond the --from and --to of the export.
function sliceTime(slice) {
	const { startNs, sliceNs, fromNs, toNs } = data.timeline;
	return Math.max(fromNs, Math.min(toNs ?? Infinity, startNs + slice * sliceNs));
}

const rangeOrWhole = (from, to) => (from === 0 && to === data.timeline.slices ? null : [from, to]);

// The smallest range that holds these times; undefined if they lie outside the recording.
function rangeAround(fromNs, toNs) {
	const { startNs, sliceNs, slices } = data.timeline;
	const from = Math.max(0, Math.floor((fromNs - startNs) / sliceNs));
	const to = Math.min(slices, Math.ceil((toNs - startNs) / sliceNs));
	return from < to ? rangeOrWhole(from, to) : undefined;
}

// Calls visit(first slice, the one after the last, node, weight in each of them).
function forEachCell({ busy, idle }, withIdle, visit) {
	for (const { cells, spans } of withIdle ? [busy, idle] : [busy]) {
		for (let i = 0, slice = 0; i < cells.length; i += 3)
			visit((slice += cells[i]), slice + 1, cells[i + 1] + 1, data.weights[cells[i + 2]]);
		for (let i = 0; i < spans.length; i += 3)
			visit(spans[i], spans[i + 1], spans[i + 2] + 1, data.timeline.sliceNs);
	}
}

// Calls visit(thread, node, weight).
function forEachWeight(chosen, range, withIdle, visit) {
	if (heap.showsMoment) return heap.forEachWeight(chosen, range, visit);
	const [from, to] = range ?? [0, Infinity];
	for (const thread of chosen)
		for (const series of thread.series) {
			if (range && series.isUndated) continue;
			forEachCell(series, withIdle, (first, end, node, weight) => {
				const slices = Math.min(end, to) - Math.max(first, from);
				if (slices > 0) visit(thread, node, slices * weight);
			});
		}
}

// For each of `threads`, its weight in the range. A peak is that of the chosen ones together.
function weighThreads(chosen, range, withIdle) {
	const weights = new Map();
	forEachWeight(chosen, range, withIdle, (thread, _, weight) =>
		weights.set(thread, (weights.get(thread) ?? 0) + weight),
	);
	return threads.map((thread) => weights.get(thread) ?? 0);
}
