import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.zip.Deflater;

/** Spends its time in compiled Java, in collections, and in zlib through JNI. */
public class App {
	static long fibonacci(int n) {
		return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
	}

	static int compress(int count) {
		HashMap<Integer, String> words = new HashMap<>();
		for (int i = 0; i < count; i++)
			words.put(i, "word" + i);
		Deflater deflater = new Deflater();
		deflater.setInput(words.toString().getBytes());
		deflater.finish();
		int size = deflater.deflate(new byte[1 << 16]);
		deflater.end();
		return size;
	}

	public static void main(String[] arguments) {
		long sum = 0;
		while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 1_500_000_000L)
			sum += fibonacci(30) + compress(2000);
		System.out.println(sum > 0);
	}
}
