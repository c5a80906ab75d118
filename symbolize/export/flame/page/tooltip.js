// What is said about the box under the pointer or the keyboard's cursor.

const LINES_SHOWN = 3;
const LONGEST_NAME = 320;

const cut = (name) => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name);

function weightFacts(box) {
	const { whole } = view.sums.after;
	const share = (weight) => `${amount(weight)} · ${percent(weight, whole)}`;
	const facts = [["Total", share(box.after)]];
	if (box.fn !== NONE && (!state.inverted || box.self)) facts.push(["Self", share(box.self)]);
	const everywhere = view.sums.after.byFunction.total[box.fn];
	if (everywhere > box.after) facts.push(["On all stacks", share(everywhere)]);
	return facts;
}

function changeText(change, verdict) {
	const text = `${difference(change)} · ${relativeDifference(change)}`;
	return element("span", verdict ?? "", text + (verdict === "noise" ? " · within noise" : ""));
}

// Only a whole function has a verdict, so a part of one is shown beside it.
function changeFacts({ change }) {
	const { whole } = change;
	const isPart = difference(change) !== difference(whole) || amount(change.after) !== amount(whole.after);
	return [
		["Before", amount(change.before)],
		["After", amount(change.after)],
		...(isPart ? [["Change", changeText(change)]] : []),
		[isPart ? "On all stacks" : "Change", changeText(whole, whole.verdict)],
		["Noise", `±${amount(whole.noise)}`],
	];
}

function lineFacts(label, lines, whole) {
	return lines
		.slice(0, LINES_SHOWN)
		.map(([{ file, line }, weight], i) => [
			i ? "" : label,
			`${baseName(file)}${line ? `:${line}` : ""}${weight < whole ? ` · ${percent(weight, whole)}` : ""}`,
		]);
}

function describe(box) {
	const heading = box.fn === NONE ? box.name : readableName(functions[box.fn]);
	const parts = [element("h2", "", cut(heading))];
	if (heading !== box.name) parts.push(element("p", "signature", cut(box.name)));
	const facts = data.diff ? changeFacts(box) : weightFacts(box);
	if (box.fn !== NONE) {
		const { group } = functions[box.fn];
		const lines = box.lines(false);
		const place = [
			group.hue !== GREY && group.name,
			box.inlined && "inlined",
			pathEnd(lines[0]?.[0].file ?? ""),
		];
		parts.push(element("p", "", place.filter(Boolean).join(" · ")));
		facts.push(...lineFacts("Lines", lines, box.after));
		if (!state.inverted)
			facts.push(...lineFacts("Called at", box.lines(true), box.after));
	}
	const terms = facts.flatMap(([term, value]) => [
		element("dt", "", term),
		element("dd", "", value),
	]);
	return [...parts, element("dl", "", ...terms)];
}

const tooltip = {
	box: null,

	show(box, x, y) {
		const tip = $("tooltip");
		if (box !== this.box) tip.replaceChildren(...describe(box));
		this.box = box;
		tip.hidden = false;
		const below = y + 18 + tip.offsetHeight < innerHeight;
		tip.style.left = `${Math.max(4, Math.min(x + 12, innerWidth - tip.offsetWidth - 8))}px`;
		tip.style.top = `${Math.max(4, below ? y + 18 : y - 18 - tip.offsetHeight)}px`;
	},

	hide() {
		this.box = null;
		$("tooltip").hidden = true;
	},
};
