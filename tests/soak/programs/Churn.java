import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.FutureTask;

/** Threads, garbage, child processes, and the exceptions that the JVM makes from SIGSEGV. */
public class Churn {
	static int overflow(int depth) {
		return overflow(depth + 1) + 1;
	}

	static long work(long seed) {
		TreeMap<Long, long[]> table = new TreeMap<>();
		long sum = 0;
		for (int i = 0; i < 100_000; i++) {
			seed = seed * 6364136223846793005L + 1;
			table.put(seed >>> 54, new long[(int) (seed >>> 58)]);
			try {
				sum += i % 20_000 == 0 ? overflow(0) : table.get(seed >>> 30 & 1023).length;
			} catch (NullPointerException | StackOverflowError e) {
				sum += 7;
			}
		}
		return sum;
	}

	public static void main(String[] arguments) throws Exception {
		for (int round = 0; round < 4; round++) {
			List<FutureTask<Long>> tasks = new ArrayList<>();
			for (int i = 0; i < 4; i++) {
				long seed = round * 4 + i;
				tasks.add(new FutureTask<>(() -> work(seed)));
				new Thread(tasks.get(i)).start();
			}
			System.gc();
			System.out.println(new ProcessBuilder("sh", "-c", "exit 3").start().waitFor());
			for (FutureTask<Long> task : tasks)
				System.out.println(task.get());
		}
	}
}
