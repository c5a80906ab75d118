// The data that html.c wrote, and sums over it. A node is one line of one function below
// one stack; a parent comes before its children. Node 0 is the root, which has no function.

const data = JSON.parse($("data").textContent);
const NONE = -1;

function records(flat, width, make) {
	return Array.from({ length: flat.length / width }, (_, i) =>
		make(...flat.slice(i * width, (i + 1) * width)),
	);
}

const files = data.files.map(visible);
const groups = data.groups.map(({ name, hue }) => ({ name: visible(name), hue }));
const functions = records(data.functions, 3, (name, brief, group) => ({
	name: visible(name),
	brief: visible(brief || name),
	group: groups[group],
	file: "",
}));
const frames = records(data.frames, 4, (fn, file, line, inlined) => {
	functions[fn].file ||= files[file];
	return { fn, file: files[file], line, inlined };
});

// Template arguments can push the part of a name that matters out of sight.
const readableName = ({ name, brief }) => (name.length > 70 ? brief : name);

const nodes = (() => {
	const count = data.nodes.length / 2 + 1;
	const [parent, frame, fn, firstChild, nextSibling] = Array.from({ length: 5 }, () =>
		new Int32Array(count).fill(NONE),
	);
	for (let node = 1; node < count; node++) {
		parent[node] = node - data.nodes[2 * node - 2];
		frame[node] = data.nodes[2 * node - 1];
		fn[node] = frames[frame[node]].fn;
		nextSibling[node] = firstChild[parent[node]];
		firstChild[parent[node]] = node;
	}
	return { count, parent, frame, fn, firstChild, nextSibling };
})();

// For each node, whether no frame above it is of the same function: recursion counts once.
const isOutermost = (() => {
	const outermost = new Uint8Array(nodes.count);
	const open = new Int32Array(functions.length);
	for (let node = nodes.firstChild[0]; node > 0;) {
		outermost[node] = open[nodes.fn[node]]++ === 0;
		let next = nodes.firstChild[node];
		for (; next === NONE && node > 0; node = nodes.parent[node]) {
			open[nodes.fn[node]]--;
			next = nodes.nextSibling[node];
		}
		node = next;
	}
	return outermost;
})();

// The node that stands for a sampled one under a choice of frames. All views share the one tree.
function shownAs(node, frameChoice) {
	const shown = data.views?.[frameChoice];
	return shown ? shown[node - 1] + 1 : node;
}

// Self and total weights, by node and by function.
function sumsFrom(self) {
	const total = self.slice();
	const byFunction = {
		self: new Float64Array(functions.length),
		total: new Float64Array(functions.length),
	};
	for (let node = nodes.count - 1; node > 0; node--) {
		total[nodes.parent[node]] += total[node];
		byFunction.self[nodes.fn[node]] += self[node];
		if (isOutermost[node]) byFunction.total[nodes.fn[node]] += total[node];
	}
	return { self, total, byFunction, whole: total[0] };
}

// The sums of each side. A single profile is `after`, with nothing before it.
function weigh(chosen, range, frameChoice) {
	const [before, after] = [new Float64Array(nodes.count), new Float64Array(nodes.count)];
	if (data.diff) {
		for (const [self, side] of [
			[before, data.diff.before],
			[after, data.diff.after],
		])
			side.self.forEach((weight, i) => (self[i + 1] = weight / side.runs));
	} else {
		forEachWeight(chosen, range, (_, node, weight) => {
			after[shownAs(node, frameChoice)] += weight;
		});
	}
	return { before: sumsFrom(before), after: sumsFrom(after) };
}

// Adds the verdict, as in profile/diff/compare.c.
function judged(before, after, drift, noise) {
	const drifted = before * (1 + drift);
	let verdict = "noise";
	if (after > Math.max(before, drifted) + noise) verdict = "more";
	if (after < Math.min(before, drifted) - noise) verdict = "less";
	return { before, after, drift, noise, verdict };
}

// `measure` is "self" or "total".
function functionChange({ before, after }, fn, measure) {
	if (fn === NONE) return judged(before.whole, after.whole, ...data.diff.whole);
	const margins = data.diff[measure].slice(2 * fn, 2 * fn + 2);
	return judged(before.byFunction[measure][fn], after.byFunction[measure][fn], ...margins);
}

function changeOfPart(whole, before, after) {
	const share = Math.min(1, (before + after) / (whole.before + whole.after));
	const variance =
		share * whole.noise ** 2 + (1 - share) * data.diff.grain * (before + after);
	return judged(before, after, whole.drift, Math.sqrt(variance));
}
