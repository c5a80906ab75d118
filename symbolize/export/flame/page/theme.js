// Light or dark: the system's choice, unless the reader has made another on this or any such page.

const theme = {
	system: matchMedia("(prefers-color-scheme: dark)"),
	chosen: null, // "light" or "dark"

	// A browser may deny storage to a local file. The choice then lasts as long as the page.
	withStorage(action) {
		try {
			return action(localStorage, "psamp-theme");
		} catch {
			return null;
		}
	},

	apply() {
		const dark = this.chosen ? this.chosen === "dark" : this.system.matches;
		document.documentElement.classList.toggle("dark", dark);
		if (!view) return;
		table.recolour();
		showPeak();
		show(state);
	},

	toggle() {
		const dark = !isDark();
		this.chosen = dark === this.system.matches ? null : dark ? "dark" : "light";
		this.withStorage((storage, key) =>
			this.chosen ? storage.setItem(key, this.chosen) : storage.removeItem(key),
		);
		this.apply();
	},

	start() {
		this.chosen = this.withStorage((storage, key) => storage.getItem(key));
		this.system.addEventListener("change", () => this.apply());
		this.apply();
	},
};
