// The tree that is drawn. A box merges the nodes of one function below one path. Its children are
// worked out when it is first wide enough to show, which keeps large profiles quick.

class Box {
	constructor(tree, parent, fn) {
		this.tree = tree;
		this.parent = parent;
		this.fn = fn;
		this.depth = parent ? parent.depth + 1 : 0;
		this.nodes = [];
		// For each of those, the node whose weight it carries: in an inverted tree, the callee.
		this.origins = [];
		this.before = this.after = 0;
	}

	add(node, origin) {
		this.nodes.push(node);
		this.origins.push(origin);
		this.before += this.tree.before[origin];
		this.after += this.tree.after[origin];
	}

	get size() {
		return this.tree.sizeOf(this.before, this.after);
	}

	get name() {
		return this.fn === NONE ? "all" : functions[this.fn].name;
	}

	get inlined() {
		return (this.allInlined ??=
			this.fn !== NONE &&
			this.nodes.every((node) => frames[nodes.frame[node]].inlined));
	}

	get children() {
		return (this.expanded ??= this.expand());
	}

	get path() {
		const path = [];
		for (let box = this; box.parent; box = box.parent) path.push(box.fn);
		return path.reverse();
	}

	// The deepest box that exists along the path.
	follow(path) {
		let box = this;
		for (const fn of path) {
			const child = box.children.find((candidate) => candidate.fn === fn);
			if (!child) break;
			box = child;
		}
		return box;
	}

	expand() {
		const { tree } = this;
		const children = new Map();
		const add = (node, origin) => {
			if (!tree.before[origin] && !tree.after[origin]) return;
			let child = children.get(nodes.fn[node]);
			if (!child)
				children.set(
					nodes.fn[node],
					(child = new Box(tree, this, nodes.fn[node])),
				);
			child.add(node, origin);
		};
		if (!tree.inverted) {
			for (const node of this.nodes)
				for (
					let child = nodes.firstChild[node];
					child > 0;
					child = nodes.nextSibling[child]
				)
					if (nodes.fn[child] !== tree.focus) add(child, child);
		} else if (this.fn === NONE) {
			for (let node = 1; node < nodes.count; node++) add(node, node);
		} else {
			this.nodes.forEach(
				(node, i) =>
					nodes.parent[node] &&
					add(nodes.parent[node], this.origins[i]),
			);
		}
		return [...children.values()]
			.filter((child) => child.size > 0)
			.sort((a, b) => b.size - a.size || a.fn - b.fn);
	}

	// The weight of the samples that end in this box's function on this path.
	get self() {
		if (!this.parent) return this.tree.sums.after.byFunction.self[this.fn];
		let weight = 0;
		this.nodes.forEach((node, i) => {
			if (node === this.origins[i]) weight += this.tree.sums.after.self[node];
		});
		return weight;
	}

	// The lines that ran (or, with `ofCaller`, that called it), as [frame, weight], heaviest first.
	lines(ofCaller) {
		const weights = new Map();
		this.nodes.forEach((node, i) => {
			const frame = frames[nodes.frame[ofCaller ? nodes.parent[node] : node]];
			const weight = this.tree.after[this.origins[i]];
			if (!frame?.file || !weight) return;
			const key = `${frame.line} ${frame.file}`;
			weights.set(key, [frame, (weights.get(key)?.[1] ?? 0) + weight]);
		});
		return [...weights.values()].sort((a, b) => b[1] - a[1]);
	}

	get change() {
		const { inverted, measure } = this.tree;
		const fn = inverted && this.parent ? nodes.fn[this.origins[0]] : this.fn;
		return changeOfPart(functionChange(fn, measure), this.before, this.after);
	}
}

const WIDTHS = {
	both: (before, after) => before + after,
	before: (before) => before,
	after: (_, after) => after,
};

// Totals that stop at each call of `fn`, so that a sample counts under its innermost one.
function totalsUpTo(fn, { self }) {
	const total = self.slice();
	for (let node = nodes.count - 1; node > 0; node--)
		if (nodes.fn[node] !== fn) total[nodes.parent[node]] += total[node];
	return total;
}

// The root is the whole profile or, with a focus, all calls of that function, recursive ones too.
function rootBox(sums, { inverted, focus, widths }) {
	const measure = inverted && focus === NONE ? "self" : "total";
	const mergesCallees = focus !== NONE && !inverted;
	const [before, after] = [sums.before, sums.after].map((side) =>
		mergesCallees ? totalsUpTo(focus, side) : side[measure],
	);
	const root = new Box(
		{ sums, inverted, focus, measure, before, after, sizeOf: WIDTHS[widths] },
		null,
		focus,
	);
	if (focus === NONE)
		return Object.assign(root, {
			nodes: [0],
			origins: [0],
			before: sums.before.whole,
			after: sums.after.whole,
		});
	for (let node = 1; node < nodes.count; node++)
		if (nodes.fn[node] === focus && (mergesCallees || isOutermost[node]))
			root.add(node, node);
	return root;
}
