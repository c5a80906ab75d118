// The reader's choices in the page's address. It names functions, threads and times by what they
// are, not by their position in this file, so it means the same on another export.

// C++ names are too long for an address. Two hashes make a collision unlikely in any real profile.
function digest(text) {
	let [a, b] = [1, 2];
	for (let i = 0; i < text.length; i++) {
		a = (a * 65599 + text.charCodeAt(i)) % 60466169;
		b = (b * 92821 + text.charCodeAt(i)) % 60466111;
	}
	return (a * 60466111 + b).toString(36);
}

// Converts between an index into `itemsOf()` and a text. Namesakes are told apart by `detailOf`.
function keyed(itemsOf, keyOf, detailOf) {
	const keysByItems = new WeakMap();
	const makeKeys = (items) => {
		const plain = items.map(keyOf);
		const counts = new Map();
		for (const key of plain) counts.set(key, (counts.get(key) ?? 0) + 1);
		return plain.map((key, i) => (counts.get(key) > 1 ? `${key}_${detailOf(items[i], i)}` : key));
	};
	const keys = (items = itemsOf()) =>
		keysByItems.get(items) ?? keysByItems.set(items, makeKeys(items)).get(items);
	return {
		write: (index) => keys()[index],
		read(text) {
			const index = keys().indexOf(text);
			return index < 0 ? undefined : index;
		},
	};
}

const functionKey = keyed(
	() => functions,
	({ name, group }) => digest(`${name} ${group.name}`),
	({ file }, fn) => (file ? digest(baseName(file)) : fn),
);

// For each choice: what to call it, and its text. `read` gives undefined for what is not here.
const ADDRESS = {
	event: { what: "kind of event", write: String, read: (text) => (EVENTS.has(text) ? text : undefined) },
	process: { what: "process", ...keyed(() => processes, ({ pid }) => `${pid}`, (_, i) => i) },
	thread: {
		what: "thread",
		...keyed(() => threads, ({ tid, name, label }) => `${tid}-${name}${label && `-${label}`}`, (_, i) => i),
	},
	range: {
		what: "range of time",
		write: (range) => range.map((slice) => moment(sliceTime(slice))).join("-"),
		read(text) {
			const times = /^([\d.]+)s-([\d.]+)s$/.exec(text)?.slice(1);
			return times && !data.diff ? rangeAround(...times.map((s) => Math.round(s * 1e9))) : undefined;
		},
	},
	frames: {
		what: "choice of frames",
		write: String,
		read: (text) => (isFrameChoice(text) ? text : undefined),
	},
	idle: { what: "view", write: String, read: (text) => text === "true" },
	inverted: { what: "view", write: String, read: (text) => text === "true" || undefined },
	focus: { what: "function", ...functionKey },
	widths: {
		what: "view",
		write: String,
		read: (text) => (data.diff && Object.hasOwn(WIDTHS, text) ? text : undefined),
	},
	zoom: {
		what: "function",
		write: (path) => path.map(functionKey.write).join("."),
		read(text) {
			const path = text.split(".").map(functionKey.read);
			return path.includes(undefined) ? undefined : path;
		},
	},
	sort: {
		what: "column",
		write: ({ column, ascending }) => `${ascending ? "" : "-"}${table.columns[column].id}`,
		read(text) {
			const column = table.columns.findIndex(({ id }) => id === text.replace(/^-/, ""));
			return column < 0 ? undefined : { column, ascending: !text.startsWith("-") };
		},
	},
	search: { what: "search", write: String, read: String },
};

function addressOf(choices) {
	const made = Object.keys(ADDRESS).filter((key) => !same(choices[key], START[key]));
	return `#${new URLSearchParams(made.map((key) => [key, ADDRESS[key].write(choices[key])]))}`;
}

// Loads the address's event. Returns the choices, and what it names that this page does not have.
function readAddress(address) {
	const entries = new URLSearchParams(address.slice(1));
	loadProfile(EVENTS.get(entries.get("event")) ?? EVENTS.get(page.firstEvent));
	const [choices, missing] = [{ ...START }, new Set()];
	for (const [key, text] of entries) {
		if (!Object.hasOwn(ADDRESS, key)) continue;
		const value = ADDRESS[key].read(text);
		if (value === undefined) missing.add(ADDRESS[key].what);
		else choices[key] = value;
	}
	return { choices, missing };
}
