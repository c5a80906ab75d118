import java.util.Random;

/** As server.c. */
public class Server {
	static long sink;

	static void spin(int rounds) {
		long x = sink;
		while (rounds-- > 0) x = x * x + 1;
		sink = x;
	}

	static void half(int size) {
		spin(5 * size);
	}

	static void three_tenths(int size) {
		spin(3 * size);
	}

	static void fifth(int size) {
		spin(2 * size);
	}

	static long usedMillis() {
		return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
	}

	public static void main(String[] words) throws InterruptedException {
		Random random = new Random();
		while (usedMillis() < 1000 * Double.parseDouble(System.getenv("CPU_SECONDS"))) {
			for (int i = 0; i < 20; i++) {
				int size = 400000 + random.nextInt(800000);
				half(size);
				three_tenths(size);
				fifth(size);
				Thread.sleep(5);
			}
		}
	}
}
