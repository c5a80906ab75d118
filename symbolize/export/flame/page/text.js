// Names and numbers as people read them. Names reach the page only as text nodes or on a canvas.

const $ = (id) => document.getElementById(id);

function element(tag, className, ...children) {
	const made = document.createElement(tag);
	if (className) made.className = className;
	made.append(...children);
	return made;
}

// Spells out what would be invisible or would reorder its neighbours, as psym does on a terminal.
function visible(raw) {
	return raw.replace(
		/[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]/g,
		(character) => {
			const code = character.charCodeAt(0).toString(16);
			return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
		},
	);
}

const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const pathEnd = (path) => (path.length > 50 ? `…/${path.split("/").slice(-3).join("/")}` : path);
const withCommas = (count) => Math.round(count).toLocaleString("en-US");
const counted = (count, noun) => `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;
const signOf = (number) => (number < 0 ? "−" : "+");

function percent(part, whole) {
	const share = whole ? (100 * part) / whole : 0;
	return `${share.toFixed(share > 0 && share < 0.1 ? 2 : 1)}%`;
}

function bytes(count) {
	if (count < 1000) return `${Math.round(count)} B`;
	let prefix = 0;
	for (count /= 1000; count >= 999.95; count /= 1000) prefix++;
	return `${count.toFixed(1)} ${"kMGTPE"[prefix]}B`;
}

function amount(weight) {
	if (data.unit === "seconds") return `${(weight / 1e9).toFixed(3)} s`;
	return data.unit === "bytes" ? bytes(weight) : withCommas(weight);
}

// A time since the start, in the form that --from and --to take.
const moment = (ns) => `${Number((ns / 1e9).toFixed(9))}s`;

function difference({ before, after }) {
	return signOf(after - before) + amount(Math.abs(after - before));
}

function relativeDifference({ before, after }) {
	if (!before) return after ? "new" : "";
	return signOf(after - before) + percent(Math.abs(after - before), before);
}
