// Finds functions by name, and the boxes that show them.

function matcherFor(query) {
	const pattern = /^\/(.+)\/(i?)$/.exec(query);
	const text = query.replace(/…$/, "").toLowerCase();
	if (!pattern) return (name) => name.toLowerCase().includes(text);
	const expression = new RegExp(pattern[1], pattern[2]);
	return (name) => expression.test(name);
}

// Which functions match, by either form of their name or by their module's whole name. For each
// node, `stacks` tells whether it or a caller matches, and `subtrees` whether it or a callee does.
function search(query) {
	if (!query) return null;
	const found = {
		functions: new Uint8Array(functions.length),
		stacks: new Uint8Array(nodes.count),
		subtrees: new Uint8Array(nodes.count),
	};
	try {
		const matches = matcherFor(query);
		functions.forEach(({ name, brief, group }, fn) => {
			found.functions[fn] = matches(name) || matches(brief) || group.name === query;
		});
	} catch (error) {
		if (!(error instanceof SyntaxError)) throw error;
		found.invalid = true;
	}
	for (let node = 1; node < nodes.count; node++)
		found.stacks[node] =
			found.stacks[nodes.parent[node]] | found.functions[nodes.fn[node]];
	for (let node = nodes.count - 1; node > 0; node--)
		found.subtrees[nodes.parent[node]] |= found.subtrees[node] |=
			found.functions[nodes.fn[node]];
	return found;
}

function matchedWeight(found, side) {
	let weight = 0;
	for (let node = 1; node < nodes.count; node++)
		weight += found.stacks[node] * side.self[node];
	return weight;
}

function insertBySize(boxes, box) {
	let [low, high] = [0, boxes.length];
	while (low < high) {
		const middle = (low + high) >> 1;
		if (boxes[middle].size < box.size) low = middle + 1;
		else high = middle;
	}
	boxes.splice(low, 0, box);
}

// Yields the matching boxes from `top` down, widest first, and expands no more boxes than it must.
function* matchesBelow(top, found, skipped) {
	const leadsToMatch = top.tree.inverted ? found.stacks : found.subtrees;
	const waiting = [top]; // narrowest first
	for (let box; (box = waiting.pop()); ) {
		if (box === skipped) continue;
		if (found.functions[box.fn]) yield box;
		for (const child of box.children)
			if (child.nodes.some((node) => leadsToMatch[node])) insertBySize(waiting, child);
	}
}

// Yields the matches within the zoom, then the others, and starts again. Ends if there are none.
function* matchingBoxes({ root, zoomed, found }) {
	for (let any = true; any; ) {
		any = false;
		for (const boxes of [matchesBelow(zoomed, found), matchesBelow(root, found, zoomed)])
			for (const box of boxes) {
				any = true;
				yield box;
			}
	}
}
