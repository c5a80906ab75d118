import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.ReentrantLock;

/** A server with one planted cause of slowness, beside an idle pool, a listener and a timer. */
public class PlantedWaits {
	static final Object accounts = new Object();
	static final ReentrantLock ledger = new ReentrantLock();
	static final CyclicBarrier both = new CyclicBarrier(2);

	interface Task {
		void run() throws Exception;
	}

	static ServerSocket listen() throws Exception {
		return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
	}

	static void listener() throws Exception {
		listen().accept();
	}

	static void heartbeat() throws Exception {
		while (true)
			Thread.sleep(100);
	}

	static void queryDb(Socket connection) throws Exception {
		try {
			connection.getInputStream().read();
		} catch (SocketTimeoutException expected) {
		}
	}

	static void serve() throws Exception {
		try (ServerSocket backend = listen();
		     Socket connection = new Socket(backend.getInetAddress(), backend.getLocalPort())) {
			connection.setSoTimeout(100);
			while (true)
				queryDb(connection);
		}
	}

	static void awaitReply() throws Exception {
		new CompletableFuture<String>().get();
	}

	static void deposit() throws Exception {
		while (true)
			synchronized (accounts) {
				Thread.sleep(20);
			}
	}

	static void transfer() throws Exception {
		synchronized (accounts) {
			both.await();
			ledger.lock(); // TRANSFER WAITS
		}
	}

	static void audit() throws Exception {
		ledger.lock();
		both.await();
		synchronized (accounts) {
			ledger.unlock();
		}
	}

	static void start(Task task) {
		new Thread(() -> {
			try {
				task.run();
			} catch (Exception exception) {
				exception.printStackTrace();
			}
		}).start();
	}

	public static void main(String[] arguments) throws Exception {
		((ThreadPoolExecutor) Executors.newFixedThreadPool(6)).prestartAllCoreThreads();
		start(PlantedWaits::listener);
		start(PlantedWaits::heartbeat);
		switch (arguments[0]) {
		case "backend":
			start(PlantedWaits::serve);
			break;
		case "reply":
			start(PlantedWaits::awaitReply);
			break;
		case "lock":
			for (int i = 0; i < 4; i++)
				start(PlantedWaits::deposit);
			break;
		default:
			start(PlantedWaits::transfer);
			start(PlantedWaits::audit);
		}
		Thread.sleep(2500);
		System.exit(0);
	}
}
