// Colours and canvases. colour.c has the light colours for the static picture.

const GREY = -1;
const isDark = () => document.documentElement.classList.contains("dark");
const styleValue = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const hsl = (hue, saturation, lightness) => `hsl(${hue} ${saturation}% ${lightness}%)`;

// From 0 to 1, always the same for a name, so that neighbours stand apart.
function shadeOf(name) {
	let hash = 0;
	for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) % 1009;
	return hash / 1009;
}

function groupColour({ hue }, shade = 0.5, pale = false) {
	if (hue === GREY) return hsl(220, 12, isDark() ? 28 + 6 * shade : 78 + 6 * shade);
	const varied = hue - 10 + 22 * shade;
	if (isDark())
		return hsl(varied, (hue < 60 ? 66 : 42) - 20 * pale, 37 - 4 * shade - 5 * pale);
	return hsl(varied, hue < 60 ? 92 : 62, 69 + 7 * shade + 10 * pale);
}

const barColour = () => groupColour({ hue: 26 });
const mutedColour = () => hsl(220, 12, isDark() ? 21 : 87);
const matchColour = () => (isDark() ? hsl(286, 55, 46) : hsl(286, 82, 77));

function changeColour({ before, after, verdict }) {
	if (verdict === "noise") return mutedColour();
	const depth = Math.sqrt(Math.abs(after - before) / Math.max(before, after));
	const hue = verdict === "more" ? 6 : 212;
	return isDark()
		? hsl(hue, 40 + 30 * depth, 28 + 16 * depth)
		: hsl(hue, 88, 88 - 26 * depth);
}

function boxColour(box, found) {
	if (found) return found.functions[box.fn] ? matchColour() : mutedColour();
	if (data.diff) return changeColour(box.change);
	if (box.fn === NONE) return groupColour({ hue: GREY });
	const fn = functions[box.fn];
	return groupColour(fn.group, (fn.shade ??= shadeOf(fn.name)), box.inlined);
}

function swatch(colour) {
	const made = element("span", "swatch");
	made.style.background = colour;
	return made;
}

// Clears the canvas and returns a context that draws sharply in CSS pixels.
function freshContext(canvas) {
	canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
	canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
	const context = canvas.getContext("2d");
	context.scale(devicePixelRatio, devicePixelRatio);
	context.textBaseline = "middle";
	return context;
}
