import java.io.File;
import java.io.IOException;
import java.util.*;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.dataset.api.preprocessor.DataNormalization;
import org.nd4j.linalg.dataset.api.preprocessor.MultiDataNormalization;
import org.nd4j.linalg.dataset.api.preprocessor.Normalizer;
import org.nd4j.shade.jackson.databind.JsonNode;

/** Opens saved models and runs them. */
final class Models {
    static File file(JsonNode job) {
        return new File(job.get("model").asText());
    }

    static void run(JsonNode job, Map<String, Object> result) throws IOException {
        long start = System.nanoTime();
        Net net = Net.restore(file(job));
        result.put("load_seconds", secondsSince(start));
        Normalizer<?> normalizer = null;
        if (job.path("normalize").asBoolean()) {
            normalizer = ModelSerializer.restoreNormalizerFromFile(file(job));
            Objects.requireNonNull(normalizer, "the model holds no normalizer");
        }
        result.put("output", Numbers.arraysJson(net.output(normalized(job, normalizer))));
        List<Double> seconds = new ArrayList<>();
        for (int i = 0; i < job.path("repeats").asInt(); i++) {
            Minibatch batch = normalized(job, normalizer);
            start = System.nanoTime();
            net.output(batch);
            seconds.add(secondsSince(start));
        }
        result.put("seconds", Numbers.json(seconds));
    }

    static Normalizer<?> fittedNormalizer(String name, Minibatch batch) throws Exception {
        Object normalizer = Class.forName("org.nd4j.linalg.dataset.api.preprocessor." + name)
                .getConstructor()
                .newInstance();
        if (normalizer instanceof DataNormalization) {
            ((DataNormalization) normalizer).fit(batch.single());
        } else {
            ((MultiDataNormalization) normalizer).fit(batch.multiple());
        }
        return (Normalizer<?>) normalizer;
    }

    /** The normalizer may be null. */
    static Minibatch normalized(JsonNode given, Normalizer<?> normalizer) throws IOException {
        Minibatch batch = new Minibatch(given);
        if (normalizer instanceof DataNormalization) {
            ((DataNormalization) normalizer).transform(batch.features[0], Minibatch.first(batch.featureMasks));
        } else if (normalizer != null) {
            ((MultiDataNormalization) normalizer).preProcess(batch.multiple());
        }
        return batch;
    }

    private static double secondsSince(long start) {
        return (System.nanoTime() - start) / 1e9;
    }
}
