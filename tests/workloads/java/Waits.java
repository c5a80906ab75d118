import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.LockSupport;

/** Has a thread in each kind of wait for a second, allocates 64 MB outside the heap, and dies. */
public class Waits {
	static final Object monitor = new Object();

	interface Wait {
		void run() throws Exception;
	}

	static void sleep() throws Exception {
		Thread.sleep(1_000_000);
	}

	/** By the time that it waits for long, it has been compiled. */
	static void park() {
		for (int i = 0; i <= 300_000; i++)
			parkFor(1 + i / 300_000 * 1_000_000_000_000L);
	}

	static void parkFor(long nanoseconds) {
		if (nanoseconds == 1)
			LockSupport.unpark(Thread.currentThread());
		LockSupport.parkNanos(nanoseconds);
	}

	static void lock() {
		synchronized (monitor) {
			monitor.notify();
		}
	}

	static void accept() throws Exception {
		new ServerSocket(0, 1, InetAddress.getLoopbackAddress()).accept();
	}

	static void größe計𝑥(int[][] rows, String name) {
		for (int i = 0; i < 64; i++)
			ByteBuffer.allocateDirect(1 << 20);
	}

	static void start(String name, Wait wait) {
		new Thread(() -> {
			try {
				wait.run();
			} catch (Exception exception) {
				exception.printStackTrace();
			}
		}, name).start();
	}

	public static void main(String[] arguments) throws Exception {
		synchronized (monitor) {
			start("sleep", Waits::sleep);
			start("park", Waits::park);
			start("lock", Waits::lock);
			start("accept", Waits::accept);
			größe計𝑥(null, null);
			Thread.sleep(1500);
			String pid = Long.toString(ProcessHandle.current().pid());
			new ProcessBuilder("kill", "-KILL", pid).start().waitFor();
			sleep();
		}
	}
}
