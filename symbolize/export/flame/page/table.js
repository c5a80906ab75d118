// The table of functions. Rows are made as they are scrolled to.

const ROWS_AT_ONCE = 100;

const table = {
	columns: [],
	listed: [],
	clickedRow: null, // one that has the keyboard's focus only because it was clicked

	load() {
		this.columns = tableColumns();
		this.listed = [];
		$("rows").replaceChildren();
		$("columns").replaceChildren(
			...this.columns.map(({ title, className }, i) => {
				const button = element("button", "", title);
				button.addEventListener("click", () => this.sortBy(i));
				return element("th", className, button);
			}),
		);
	},

	list() {
		const { before, after } = view.sums;
		const keys = functions.map((_, fn) => this.columns[state.sort.column].key(fn));
		const sign = state.sort.ascending ? 1 : -1;
		return [...functions.keys()]
			.filter((fn) => before.byFunction.total[fn] || after.byFunction.total[fn])
			.filter((fn) => (view.found ? view.found.functions[fn] : functions[fn].isRanked))
			.sort(
				(a, b) =>
					sign * ((keys[a] > keys[b]) - (keys[a] < keys[b])) ||
					after.byFunction.total[b] - after.byFunction.total[a],
			);
	},

	// The keyboard's focus stays with its function.
	fill() {
		const focused = this.focusedFunction();
		const wasClicked = this.clickedRow === document.activeElement;
		this.listed = this.list();
		const order = state.sort.ascending ? "ascending" : "descending";
		[...$("columns").children].forEach(
			(header, i) => (header.ariaSort = i === state.sort.column ? order : null),
		);
		$("rows").replaceChildren();
		$("functions").scrollTop = 0;
		const index = this.listed.indexOf(focused);
		this.extend(Math.max(0, index) + ROWS_AT_ONCE);
		if (focused === NONE) return;
		const row = $("rows").children[Math.max(0, index)];
		this.clickedRow = wasClicked ? row : null;
		row?.focus();
	},

	recolour() {
		$("rows")
			.querySelectorAll(".swatch")
			.forEach((old, i) => old.replaceWith(this.swatchOf(this.listed[i])));
	},

	swatchOf: (fn) => swatch(groupColour(functions[fn].group)),

	extend(count = ROWS_AT_ONCE) {
		const shown = $("rows").childElementCount;
		for (const fn of this.listed.slice(shown, shown + count)) {
			const row = element(
				"tr",
				"",
				...this.columns.map((column) => column.cell(fn)),
			);
			if (!data.diff) row.querySelector(".name").prepend(this.swatchOf(fn));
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

	sortBy(column) {
		const { sort } = state;
		const ascending = column === sort.column ? !sort.ascending : !!this.columns[column].ascending;
		go({ sort: { column, ascending } });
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
