// The table of functions. Rows are made as they are scrolled to.

const ROWS_AT_ONCE = 100;

// A column has a title, a class, a key to sort by and a cell, the last two for a function.
function textColumn(title, className, text, fullText = text) {
	const cell = (fn) =>
		Object.assign(element("td", className, text(fn)), { title: fullText(fn) });
	return { title, className, key: text, cell, ascending: true };
}

function weightColumn(title, side, measure) {
	const key = (fn) => view.sums[side].byFunction[measure][fn];
	return {
		title,
		className: "number",
		key,
		cell: (fn) => element("td", "number", amount(key(fn))),
	};
}

function shareColumn(title, measure) {
	const { key } = weightColumn(title, "after", measure);
	const cell = (fn) => {
		const share = percent(key(fn), view.sums.after.whole);
		const made = element("td", "share", share);
		made.style.setProperty("--share", share);
		return made;
	};
	return { title, className: "share", key, cell };
}

// Sorts real changes before those within noise, and each kind by size.
function changeColumn(title, measure) {
	const key = (fn) => {
		const { before, after, verdict } = functionChange(view.sums, fn, measure);
		const size = Math.abs(after - before);
		return verdict === "noise" ? -1 / (1 + size) : size;
	};
	const cell = (fn) => {
		const change = functionChange(view.sums, fn, measure);
		const text = `${change.verdict === "noise" ? "~ " : ""}${difference(change)}`;
		const title = `${relativeDifference(change)}; noise ±${amount(change.noise)}`;
		return Object.assign(element("td", `number ${change.verdict}`, text), { title });
	};
	return { title, className: "number wide", key, cell };
}

function tableColumns() {
	const numbers = data.diff
		? [
				changeColumn("Self change", "self"),
				weightColumn("Before", "before", "self"),
				weightColumn("After", "after", "self"),
				changeColumn("Total change", "total"),
			]
		: [
				weightColumn("Self", "after", "self"),
				shareColumn("Self %", "self"),
				weightColumn("Total", "after", "total"),
				shareColumn("Total %", "total"),
			];
	return [
		...numbers,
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

const table = {
	columns: tableColumns(),
	sortedBy: 0,
	ascending: false,
	listed: [],
	clickedRow: null, // one that has the keyboard's focus only because it was clicked

	fill() {
		const { before, after } = view.sums;
		const keys = functions.map((_, fn) => this.columns[this.sortedBy].key(fn));
		const sign = this.ascending ? 1 : -1;
		this.listed = [...functions.keys()]
			.filter((fn) => before.byFunction.total[fn] || after.byFunction.total[fn])
			.filter((fn) => !view.found || view.found.functions[fn])
			.sort(
				(a, b) =>
					sign * ((keys[a] > keys[b]) - (keys[a] < keys[b])) ||
					after.byFunction.total[b] - after.byFunction.total[a],
			);
		[...$("columns").children].forEach((header, i) => {
			header.ariaSort =
				i !== this.sortedBy
					? null
					: this.ascending
						? "ascending"
						: "descending";
		});
		$("rows").replaceChildren();
		$("functions").scrollTop = 0;
		this.extend();
	},

	extend() {
		const shown = $("rows").childElementCount;
		for (const fn of this.listed.slice(shown, shown + ROWS_AT_ONCE)) {
			const row = element(
				"tr",
				"",
				...this.columns.map((column) => column.cell(fn)),
			);
			if (!data.diff)
				row.querySelector(".name").prepend(
					swatch(groupColour(functions[fn].group)),
				);
			row.tabIndex = $("rows").firstChild ? -1 : 0;
			$("rows").append(row);
		}
		this.markFocus();
	},

	markFocus() {
		[...$("rows").children].forEach(
			(row, i) => (row.ariaCurrent = this.listed[i] === state.focus),
		);
	},

	sortBy(index) {
		this.ascending =
			index === this.sortedBy ? !this.ascending : !!this.columns[index].ascending;
		this.sortedBy = index;
		this.fill();
	},

	functionAt({ target }) {
		return this.listed[target.closest("tr")?.sectionRowIndex] ?? NONE;
	},

	// NONE unless a row has the keyboard's focus.
	focusedFunction() {
		const target = document.activeElement;
		return $("rows").contains(target) ? this.functionAt({ target }) : NONE;
	},

	// Lets keys act on what the pointer has moved on to.
	releaseClickedRow() {
		this.clickedRow?.blur();
		this.clickedRow = null;
	},

	listen() {
		this.columns.forEach(({ title, className }, i) => {
			const button = element("button", "", title);
			button.addEventListener("click", () => this.sortBy(i));
			$("columns").append(element("th", className, button));
		});
		const rows = $("rows");
		rows.addEventListener("click", (event) => {
			this.clickedRow = event.detail ? event.target.closest("tr") : null;
			if (event.detail < 2) toggleFocus(this.functionAt(event));
		});
		for (const type of ["pointerover", "focusin"])
			rows.addEventListener(type, (event) =>
				graph.highlight(this.functionAt(event)),
			);
		rows.addEventListener("pointerleave", () => graph.highlight(NONE));
		rows.addEventListener("keydown", (event) => {
			if (event.key === "Enter") event.target.click();
			else if (event.key === "ArrowDown") event.target.nextSibling?.focus();
			else if (event.key === "ArrowUp") event.target.previousSibling?.focus();
			else return;
			event.preventDefault();
		});
		$("functions").addEventListener("scroll", ({ target }) => {
			if (target.scrollTop + 2 * target.clientHeight > target.scrollHeight)
				this.extend();
		});
	},
};
