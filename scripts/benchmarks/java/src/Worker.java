import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.ObjectMapper;

/** DL4J's process. It speaks as worker.py does. */
public final class Worker {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final BufferedReader TURNS = new BufferedReader(new InputStreamReader(System.in));
    private static final double WARM_UP_SECONDS = Double.parseDouble(System.getProperty("warmUp"));
    private static final int GC_MILLISECONDS = 500;
    private static boolean isCold = true;

    private final JsonNode task;
    private final Path folder;
    private final Set<String> notes = new LinkedHashSet<>();
    private final Random random = new Random(0);
    private long lapStart = System.nanoTime();

    private Worker(JsonNode task) {
        this.task = task;
        this.folder = Path.of(task.get("folder").asText());
    }

    public static void main(String[] arguments) throws IOException {
        Nd4j.getBackend();
        say("ready", true);
        for (String line; (line = TURNS.readLine()) != null; ) {
            try {
                new Worker(JSON.readTree(line)).run();
            } catch (Unsupported reason) {
                say("skipped", reason.getMessage());
            }
        }
        System.exit(0);
    }

    private void run() throws IOException {
        // Workspaces make DL4J's periodic System.gc() needless, but a line search allocates
        // outside them, and would fill the machine's memory.
        boolean searchesLine = task.get("updater").get("searches_line").asBoolean();
        Nd4j.getMemoryManager().togglePeriodicGc(searchesLine);
        Nd4j.getMemoryManager().setAutoGcWindow(GC_MILLISECONDS);
        System.gc();
        MultiLayerNetwork net = Release.network(task, notes);
        INDArray x = Npy.read(folder.resolve("x.npy"));
        if (task.get("kind").asText().equals("train")) {
            train(net, x);
        } else {
            net.setParams(Npy.read(folder.resolve("weights.npy")));
            warmUp(() -> net.output(x));
            time(task.get("calls").asInt(), call -> net.output(x));
        }
        INDArray test = Release.shaped(task, Npy.read(folder.resolve("test.npy")));
        Npy.writeBare(Release.outputs(net, test), folder.resolve("answer.f32"));
        say("notes", notes);
    }

    private void train(MultiLayerNetwork net, INDArray x) throws IOException {
        Path labels = folder.resolve("y.npy");
        int classes = task.get("layers").get(task.get("layers").size() - 1).get("n_out").asInt();
        INDArray y = Files.exists(labels) ? Npy.readLabels(labels, classes) : null;
        int size = task.get("batch").asInt();
        int[] order = IntStream.range(0, x.rows()).toArray();
        Release.Batch batch = new Release.Batch(task, x, y);

        // The JIT compiler warms up on a second network, so that the timed one has no head start.
        MultiLayerNetwork spare = Release.network(task, notes);
        warmUp(() -> batch.fit(spare, draw(order, random.nextInt(order.length / size), size)));
        time(order.length / size, step -> batch.fit(net, draw(order, step, size)));
    }

    /** The rows of one minibatch of an epoch: a Fisher-Yates shuffle, a part at a time. */
    private int[] draw(int[] order, int step, int size) {
        int[] rows = new int[size];
        for (int i = 0, place = step * size; i < size; i++, place++) {
            int other = place + random.nextInt(order.length - place);
            rows[i] = order[other];
            order[other] = order[place];
            order[place] = rows[i];
        }
        return rows;
    }

    /** Later tasks run much the same code as the first, and need less. */
    private static void warmUp(Runnable work) {
        double seconds = isCold ? WARM_UP_SECONDS : WARM_UP_SECONDS / 8;
        for (long start = System.nanoTime(); System.nanoTime() - start < seconds * 1e9; ) {
            work.run();
        }
        isCold = false;
    }

    private void time(int steps, IntConsumer work) throws IOException {
        for (int lap = 0; lap < task.get("laps").asInt(); lap++) {
            endLap();
            for (int step = 0; step < steps; step++) {
                work.accept(step);
            }
        }
        endLap();
    }

    private void endLap() throws IOException {
        say("seconds", (System.nanoTime() - lapStart) / 1e9);
        if (TURNS.readLine() == null) {
            System.exit(1);
        }
        lapStart = System.nanoTime();
    }

    private static void say(String name, Object value) throws IOException {
        System.out.println(JSON.writeValueAsString(Map.of(name, value)));
    }

    /** This release has no way to do the job. */
    static final class Unsupported extends RuntimeException {
        Unsupported(String reason) {
            super(reason);
        }
    }
}
