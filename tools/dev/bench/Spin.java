/**
 * Reads the clock in a loop, below the methods that java_rows.py adds, and prints what share went
 * to others. It first calls them as often as its argument says, which gets them compiled.
 */
public class Spin {
	/** A longer gap is another task's turn on the processor. */
	static final long LEAST_GAP_NS = 1000, LONGEST_GAP_NS = 300_000;

	static double level0(long ns) {
		long last = System.nanoTime(), taken = 0, used = 1;
		while (used < ns) {
			long now = System.nanoTime(), gap = now - last;
			last = now;
			used += gap < LONGEST_GAP_NS ? gap : 0;
			taken += gap > LEAST_GAP_NS && gap < LONGEST_GAP_NS ? gap : 0;
		}
		return (double)taken / used;
	}

	// LEVELS

	static double top(long ns) {
		return level0(ns); // TOP
	}

	public static void main(String[] arguments) {
		for (int i = Integer.parseInt(arguments[0]); i > 0; i--)
			top(100);
		top(200_000_000);
		System.out.println("{\"taken\": " + top(800_000_000) + "}");
	}
}
