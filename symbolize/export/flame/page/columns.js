// The columns of the table of functions.

// A column has an id, a title, a class, a key to sort by and a cell, the last two for a function.
function textColumn(title, className, text, fullText = text) {
	const cell = (fn) =>
		Object.assign(element("td", className, text(fn)), { title: fullText(fn) });
	return { id: title.toLowerCase(), title, className, key: text, cell, ascending: true };
}

function numberColumn(id, title, key) {
	const className = title.length > 16 ? "number wider" : title.length > 8 ? "number wide" : "number";
	return { id, title, className, key, cell: (fn) => element("td", "number", amount(key(fn))) };
}

const weightColumn = (title, measure) =>
	numberColumn(measure, title, (fn) => view.sums.after.byFunction[measure][fn]);

function shareColumn(title, measure) {
	const { key } = weightColumn(title, measure);
	const cell = (fn) => {
		const share = percent(key(fn), view.sums.after.whole);
		const made = element("td", "share", share);
		made.style.setProperty("--share", share);
		return made;
	};
	return { id: `${measure}-share`, title, className: "share", key, cell };
}

function changeColumn(title, measure) {
	const key = (fn) => -functionChange(fn, measure).rank;
	const cell = (fn) => {
		const change = functionChange(fn, measure);
		const text = `${change.verdict === "noise" ? "~ " : ""}${difference(change)}`;
		const title = `${relativeDifference(change)}; noise ±${amount(change.noise)}`;
		return Object.assign(element("td", `number ${change.verdict}`, text), { title });
	};
	return { id: measure, title, className: "number wide", key, cell };
}

function changeColumns() {
	return [
		changeColumn("Change", "charged"),
		numberColumn("before", "Before", (fn) => functionChange(fn, "charged").before),
		numberColumn("after", "After", (fn) => functionChange(fn, "charged").after),
		changeColumn("Self change", "self"),
		changeColumn("Total change", "total"),
	];
}

// The first is what psym report ranks by: a function's own time, and the kernel's on its behalf.
function weightColumns() {
	const parts = ["system", "waiting"].filter((part) => functions.some(({ charge }) => charge === part));
	return [
		weightColumn(["Self", ...parts].join(" + "), "charged"),
		shareColumn(parts.length ? "%" : "Self %", "charged"),
		...(parts.length ? [weightColumn("Self", "self")] : []),
		weightColumn("Total", "total"),
		shareColumn("Total %", "total"),
	];
}

function tableColumns() {
	return [
		...(data.diff ? changeColumns() : weightColumns()),
		textColumn(
			"Function",
			"name",
			(fn) => readableName(functions[fn]),
			(fn) => functions[fn].name,
		),
		textColumn("Module", "place", (fn) =>
			functions[fn].group.hue === GREY ? "" : functions[fn].group.name,
		),
		textColumn(
			"File",
			"place",
			(fn) => baseName(functions[fn].file),
			(fn) => functions[fn].file,
		),
	];
}
