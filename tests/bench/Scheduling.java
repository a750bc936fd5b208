import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;

/** The JDK's side of scheduling.c. Virtual threads need JDK 21, so they are found by reflection. */
public class Scheduling {
    static final int MILLION = 1_000_000, ROUNDS = 5, YIELDERS = 1000;

    static void print(String name, long[] nanos) {
        Arrays.sort(nanos);
        System.out.printf(Locale.ROOT, "%s %.1f%n", name, (double) nanos[ROUNDS / 2] / MILLION);
    }

    static void measureJobs() {
        var executor = new ScheduledThreadPoolExecutor(1);
        executor.setRemoveOnCancelPolicy(true);
        var random = new SplittableRandom(1);
        long[] scheduling = new long[ROUNDS], cancelling = new long[ROUNDS];
        var jobs = new Future<?>[MILLION];
        for (int round = 0; round < ROUNDS; round++) {
            long started = System.nanoTime();
            for (int i = 0; i < MILLION; i++)
                jobs[i] = executor.schedule(() -> {}, 3_600_000 + random.nextInt(3_600_000), TimeUnit.MILLISECONDS);
            scheduling[round] = System.nanoTime() - started;
            Collections.shuffle(Arrays.asList(jobs), new Random(round));
            started = System.nanoTime();
            for (var job : jobs)
                job.cancel(false);
            cancelling[round] = System.nanoTime() - started;
        }
        executor.shutdown();
        print("schedule", scheduling);
        print("cancel", cancelling);
    }

    static Thread[] startVirtual(int count, Runnable body) throws Exception {
        var start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        var threads = new Thread[count];
        for (int i = 0; i < count; i++)
            threads[i] = (Thread) start.invoke(null, body);
        return threads;
    }

    static void measureYields() throws Exception {
        long[] nanos = new long[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            long started = System.nanoTime();
            for (var thread : startVirtual(YIELDERS, () -> {
                for (int i = 0; i < MILLION / YIELDERS; i++)
                    Thread.yield();
            }))
                thread.join();
            nanos[round] = System.nanoTime() - started;
        }
        print("yield", nanos);
    }

    static long heapInUse() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    static void measureParked() throws Exception {
        var parked = new CountDownLatch(MILLION);
        long before = heapInUse();
        var threads = startVirtual(MILLION, () -> {
            parked.countDown();
            LockSupport.park();
        });
        parked.await();
        System.out.println("parked " + (heapInUse() - before) / threads.length);
        for (var thread : threads)
            LockSupport.unpark(thread);
    }

    public static void main(String[] arguments) throws Exception {
        measureJobs();
        if (Runtime.version().feature() < 21)
            return;
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
        measureYields();
        measureParked();
    }
}
