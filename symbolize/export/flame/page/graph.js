// Lays out and draws the boxes. The canvas covers only the rows that are scrolled into view.

const ROW = 19;
const NARROWEST = 0.5;
const NARROWEST_MATCH = 30; // the search zooms in until its match is this wide
const PADDING = 4;

// The most telling form of the name that has at most this many characters.
function label(box, columns) {
	if (box.name.length <= columns || box.fn === NONE) return box.name;
	const { brief } = functions[box.fn];
	if (brief.length <= columns) return brief;
	const parts = brief.split("::");
	while (parts.length > 1 && parts.join("::").length > columns) parts.shift();
	const last = parts.join("::");
	return last.length <= columns ? last : `${last.slice(0, columns - 1)}…`;
}

const graph = {
	rows: [], // for each depth, its {box, x, width} from left to right
	cursor: null, // the box that the pointer or the keyboard is on
	byKeyboard: false, // which of the two
	highlighted: NONE, // the function whose boxes are outlined

	forget() {
		Object.assign(this, { rows: [], cursor: null, highlighted: NONE });
		tooltip.hide();
	},

	layOut(scrollsToZoom = false) {
		const width = $("extent").clientWidth;
		const { zoomed } = view;
		this.rows = [];
		for (let box = zoomed; box; box = box.parent)
			this.rows[box.depth] = [{ box, x: 0, width }];
		for (let row = this.rows.at(-1); ; this.rows.push(row)) {
			row = row.flatMap((place) =>
				this.placeChildren(place, width / zoomed.size),
			);
			if (!row.length) break;
		}
		$("extent").style.height =
			`${Math.max((this.rows.length + 1) * ROW, $("graph").clientHeight)}px`;
		$("boxes").style.height = `${$("graph").clientHeight}px`;
		if (scrollsToZoom) $("graph").scrollTop = (zoomed.depth - 3) * ROW;
		// The keyboard's cursor goes to the same box of a new tree, or the nearest one above.
		let cursor = this.byKeyboard && this.cursor ? view.root.follow(this.cursor.path) : this.cursor;
		while (this.byKeyboard && cursor && !this.placeOf(cursor)) cursor = cursor.parent;
		if (!this.placeOf(cursor) || (scrollsToZoom && !this.byKeyboard)) this.point(null);
		else if (this.byKeyboard) this.moveTo(cursor);
		this.draw();
	},

	placeChildren(parent, scale) {
		const places = [];
		let { x } = parent;
		parent.narrow = 0;
		for (const child of parent.box.children) {
			const width = child.size * scale;
			if (width < NARROWEST) {
				parent.narrow += width;
			} else {
				places.push({ box: child, x, width });
				x += width;
			}
		}
		parent.narrowX = x;
		return places;
	},

	placeOf(box) {
		return this.rows[box?.depth]?.find((place) => place.box === box);
	},

	boxAt({ offsetX, offsetY }) {
		const row = this.rows[Math.floor((offsetY + $("graph").scrollTop) / ROW)];
		return (
			row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box ??
			null
		);
	},

	draw() {
		const context = freshContext($("boxes"));
		const { scrollTop, clientHeight } = $("graph");
		context.font = `11.5px ${styleValue("--mono")}`;
		const pen = {
			context,
			ink: styleValue("--text"),
			column: context.measureText("m").width,
		};
		context.strokeStyle = pen.ink;
		const rows = this.rows.slice(
			Math.floor(scrollTop / ROW),
			(scrollTop + clientHeight) / ROW + 1,
		);
		for (const place of rows.flat()) {
			this.drawBox(pen, place, place.box.depth * ROW - scrollTop);
			if (place.narrow)
				this.drawNarrow(pen, place, (place.box.depth + 1) * ROW - scrollTop);
		}
		if (view.root.size) return;
		context.fillStyle = styleValue("--faint");
		context.fillText("No samples here.", PADDING, 2 * ROW);
	},

	// Children too narrow to draw share one faint box, lest their weight pass for the parent's own.
	drawNarrow({ context, ink, column }, { narrow, narrowX }, y) {
		const text = "functions too narrow to draw";
		context.globalAlpha = 0.6;
		context.fillStyle = mutedColour();
		context.fillRect(narrowX, y, narrow, ROW - 1);
		context.fillStyle = ink;
		if (narrow > text.length * column + 2 * PADDING)
			context.fillText(text, narrowX + PADDING, y + ROW / 2);
	},

	drawBox({ context, ink, column }, { box, x, width }, y) {
		const drawn = width > 2 ? width - 1 : width;
		context.globalAlpha = box.depth < view.zoomed.depth ? 0.55 : 1;
		context.fillStyle = boxColour(box, view.found);
		if (width > 5) {
			context.beginPath();
			context.roundRect(x, y, drawn, ROW - 1, 2.5);
			context.fill();
		} else {
			context.fillRect(x, y, drawn, ROW - 1);
		}
		if (box === this.cursor || (box.fn === this.highlighted && box.fn !== NONE)) {
			context.lineWidth = box === this.cursor ? 1.5 : 0.75;
			context.strokeRect(x + 0.5, y + 0.5, Math.max(drawn - 1, 0.5), ROW - 2);
		}
		const room = width - 2 * PADDING;
		const columns = Math.floor(room / column);
		if (columns < 3) return;
		const text = label(box, columns);
		context.fillStyle = ink;
		context.fillText(text, x + PADDING, y + ROW / 2, room);
		const figure = data.diff
			? relativeDifference(box)
			: percent(box.after, view.sums.after.whole);
		if (text.length + figure.length + 2 > columns) return;
		context.globalAlpha *= 0.65;
		context.fillText(figure, x + drawn - PADDING - figure.length * column, y + ROW / 2);
	},

	point(box) {
		if (!box) tooltip.hide();
		if (box === this.cursor) return;
		this.cursor = box;
		this.highlight(box ? box.fn : NONE);
	},

	highlight(fn) {
		this.highlighted = fn;
		this.draw();
	},

	// Puts the cursor on the box, scrolls to it and describes it.
	moveTo(box) {
		const place = this.placeOf(box);
		if (!place) return;
		const pane = $("graph");
		const y = box.depth * ROW;
		pane.scrollTop = Math.min(
			y,
			Math.max(pane.scrollTop, y + 2 * ROW - pane.clientHeight),
		);
		this.point(box);
		this.byKeyboard = true;
		this.placeTooltip();
	},

	placeTooltip() {
		const { left, top, height } = $("boxes").getBoundingClientRect();
		const y = (this.cursor.depth + 0.5) * ROW - $("graph").scrollTop;
		if (y < 0 || y > height) tooltip.hide();
		else tooltip.show(this.cursor, left + this.placeOf(this.cursor).x, top + y);
	},

	// Scrolls to the widest box of a function, if it is out of sight.
	reveal(fn) {
		const places = this.rows.flat().filter(({ box }) => box.fn === fn);
		const [widest] = places.sort((a, b) => b.width - a.width);
		if (widest) $("graph").scrollTop = (widest.box.depth + 3) * ROW - $("graph").clientHeight;
	},

	step(direction) {
		const box = this.cursor;
		if (!box) return this.moveTo(view.zoomed);
		if (direction === "up") return this.moveTo(box.parent);
		if (direction === "down")
			return this.moveTo(
				this.rows[box.depth + 1]?.find((place) => place.box.parent === box)
					?.box,
			);
		const row = this.rows[box.depth];
		this.moveTo(
			row[row.indexOf(this.placeOf(box)) + (direction === "left" ? -1 : 1)]?.box,
		);
	},

	// Goes to the next matching box, and gives up as much of the zoom and focus as hides it.
	nextMatch() {
		if (!view.found) return;
		const matches = view.matches ?? matchingBoxes(view);
		const box = matches.next().value;
		if (!box && state.focus !== NONE && table.listed.length) {
			go({ focus: NONE, zoom: [] });
			return this.nextMatch();
		}
		if (!box) return;
		if (!(this.placeOf(box)?.width >= NARROWEST_MATCH)) {
			const widest = (box.size * $("extent").clientWidth) / NARROWEST_MATCH;
			let top = box;
			while (top.parent?.size <= widest) top = top.parent;
			go({ zoom: top.path });
		}
		view.matches = matches;
		this.moveTo(box);
	},

	listen() {
		const canvas = $("boxes");
		canvas.addEventListener("pointermove", (event) => {
			table.releaseClickedRow();
			this.byKeyboard = false;
			this.point(this.boxAt(event));
			canvas.style.cursor = this.cursor ? "pointer" : "";
			if (this.cursor) tooltip.show(this.cursor, event.clientX, event.clientY);
		});
		canvas.addEventListener("pointerleave", () => this.point(null));
		canvas.addEventListener("click", (event) => {
			const box = this.boxAt(event);
			// By the second click of a double click, another box is under the pointer.
			if (box && event.detail < 2) go({ zoom: box.path });
		});
		$("graph").addEventListener("scroll", () => {
			if (this.cursor && this.byKeyboard) this.placeTooltip();
			else this.point(null);
			this.draw();
		});
		$("graph").addEventListener("blur", () => this.byKeyboard && this.point(null));
		new ResizeObserver(() => this.layOut()).observe($("graph"));
	},
};
