// The data that page_data.c wrote, and sums over it. A node is one line of one function below
// one stack; a parent comes before its children. Node 0 is the root, which has no function.

const page = JSON.parse($("data").textContent);
const NONE = -1;

const HEAP_EVENTS = {
	alloc: "all allocated",
	"alloc-live": "still live",
	"alloc-peak": "live at the peak",
};

// The profile of each event. One profile of allocations serves three.
const EVENTS = new Map(
	page.profiles.flatMap((profile) =>
		(profile.heap ? Object.keys(HEAP_EVENTS) : [profile.event]).map((event) => [event, profile]),
	),
);

// The profile that is shown: one of page.profiles, and what loadStacks made of it.
let data, functions, frames, nodes, isOutermost;

// By enum charge: the sum of its caller's to which a function's total is added.
const CHARGES = [null, "system", "waiting", "self"];

function records(flat, width, make) {
	return Array.from({ length: flat.length / width }, (_, i) =>
		make(...flat.slice(i * width, (i + 1) * width)),
	);
}

function loadStacks() {
	const files = data.files.map(visible);
	const groups = data.groups.map(({ name, hue }) => ({ name: visible(name), hue }));
	functions = records(data.functions, 3, (name, brief, group) => ({
		name: visible(name),
		brief: visible(brief || name),
		group: groups[group],
		file: "",
		isRanked: true,
		charge: null,
	}));
	records(data.ranking ?? [], 2, (isRanked, charge) => ({
		isRanked,
		charge: CHARGES[charge],
	})).forEach((ranking, fn) => Object.assign(functions[fn], ranking));
	frames = records(data.frames, 4, (fn, file, line, inlined) => {
		functions[fn].file ||= files[file];
		return { fn, file: files[file], line, inlined };
	});
	nodes = linkNodes();
	isOutermost = findOutermost();
}

// Template arguments can push the part of a name that matters out of sight.
const readableName = ({ name, brief }) => (name.length > 70 ? brief : name);

function linkNodes() {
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
}

// For each node, whether no frame above it is of the same function: recursion counts once.
function findOutermost() {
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
}

const isFrameChoice = (text) => Object.hasOwn(data.views ?? {}, text);

// The node that stands for a sampled one under a choice of frames. All views share the one tree.
function shownAs(node, frameChoice) {
	const shown = data.views?.[frameChoice];
	return shown ? shown[node - 1] + 1 : node;
}

// Self and total weights by node, and the columns of psym report by function.
function sumsFrom(self) {
	const total = self.slice();
	const byFunction = {};
	for (const measure of ["self", "system", "waiting", "total"])
		byFunction[measure] = new Float64Array(functions.length);
	for (let node = nodes.count - 1; node > 0; node--) {
		const [fn, parent] = [nodes.fn[node], nodes.parent[node]];
		const { charge } = functions[fn];
		total[parent] += total[node];
		byFunction.self[fn] += self[node];
		if (charge && parent) byFunction[charge][nodes.fn[parent]] += total[node];
		if (isOutermost[node]) byFunction.total[fn] += total[node];
	}
	byFunction.charged = byFunction.self.map(
		(weight, fn) => weight + byFunction.system[fn] + byFunction.waiting[fn],
	);
	return { self, total, byFunction, whole: total[0] };
}

// The sums of each side. A single profile is `after`, with nothing before it.
function weigh(chosen, range, frameChoice, withIdle) {
	const [before, after] = [new Float64Array(nodes.count), new Float64Array(nodes.count)];
	if (data.diff) {
		for (const [self, side] of [
			[before, data.diff.before],
			[after, data.diff.after],
		])
			side.self.forEach((weight, i) => (self[i + 1] = weight / side.runs));
	} else {
		forEachWeight(chosen, range, withIdle, (_, node, weight) => {
			after[shownAs(node, frameChoice)] += weight;
		});
	}
	return { before: sumsFrom(before), after: sumsFrom(after) };
}
