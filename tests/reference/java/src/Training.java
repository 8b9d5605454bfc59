import java.io.File;
import java.nio.file.Files;
import java.util.*;
import java.util.concurrent.Callable;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.api.preprocessor.Normalizer;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.shade.jackson.databind.JsonNode;

/** Builds or restores a network, probes it on its first batch, and trains it batch by batch. */
final class Training {
    private final JsonNode job;
    private final Callable<Object> builder;
    private final Map<String, Object> result;
    private final Set<String> wanted = new HashSet<>();
    private final long randomSeed;

    Training(JsonNode job, Callable<Object> builder, Map<String, Object> result) {
        this.job = job;
        this.builder = builder;
        this.result = result;
        job.path("want").forEach(each -> wanted.add(each.asText()));
        randomSeed = job.path("random_seed").asLong(1);
    }

    void record(File scratch) throws Exception {
        if (job.has("source")) {
            // The two kinds of configuration share these methods, but no type.
            Object conf = builder.call();
            result.put("json", conf.getClass().getMethod("toJson").invoke(conf));
            if (wanted.contains("yaml")) {
                result.put("yaml", conf.getClass().getMethod("toYaml").invoke(conf));
            }
        }
        result.put("params", params(network()));
        JsonNode first = job.path("batches").path(0);
        if (wanted.contains("forward")) {
            result.put("activations", network().activations(new Minibatch(first), false));
            Net net = network();
            result.put("output", Numbers.arraysJson(net.output(new Minibatch(first))));
            if (wanted.contains("second_output")) {
                result.put("second_output", Numbers.arraysJson(net.output(new Minibatch(first))));
            }
        }
        if (wanted.contains("training_activations")) {
            result.put("training_activations", network().activations(new Minibatch(first), true));
        }
        if (job.has("time_steps")) {
            result.put("time_steps", timeSteps());
        }
        if (wanted.contains("gradient")) {
            Net net = network();
            result.put("score", Numbers.json(score(net, first)));
            result.put("gradient", Numbers.vectorJson(net.model().getGradientsViewArray()));
        }
        if (wanted.contains("score_slope")) {
            result.put("score_slope", Numbers.json(scoreSlope(first)));
        }
        if (wanted.contains("steps")) {
            train(scratch);
        }
    }

    /** A new network each time, so that no probe leaves state behind for the next. */
    private Net network() throws Exception {
        if (job.has("model")) {
            return Net.restore(Models.file(job));
        }
        Net net = Net.of(builder.call());
        if (job.has("params")) {
            net.model().setParams(Numbers.array(job.get("params")));
        } else if (job.has("params_seed")) {
            drawParams(net.model());
        }
        Nd4j.getRandom().setSeed(randomSeed);
        return net;
    }

    private void drawParams(Model model) {
        Random random = new Random(job.get("params_seed").asLong());
        double[] params = new double[Numbers.values(model.params()).length];
        Arrays.setAll(params, i -> job.get("params_scale").asDouble() * random.nextGaussian());
        model.setParams(Adapter.array(params, 1, params.length));
        model.paramTable().forEach((name, values) -> {
            if (name.endsWith("_var")) { // A running variance is positive.
                values.assign(values.mul(values).add(0.5));
            }
        });
    }

    private static Object params(Net net) {
        return Numbers.vectorJson(net.model().params());
    }

    /** What rnnTimeStep gives for each piece. A piece may ask to clear the state first. */
    private List<Object> timeSteps() throws Exception {
        Net net = network();
        List<Object> outputs = new ArrayList<>();
        for (JsonNode piece : job.get("time_steps")) {
            if (piece.path("clear").asBoolean()) {
                net.clearState();
            }
            outputs.add(Numbers.arraysJson(net.timeStep(new Minibatch(piece).features)));
        }
        return outputs;
    }

    private double score(Net net, JsonNode batch) throws Exception {
        Minibatch data = new Minibatch(batch);
        Nd4j.getRandom().setSeed(randomSeed);
        return net.score(data);
    }

    /** Central differences of DL4J's own training score, with the same random draws each time. */
    private double[] scoreSlope(JsonNode batch) throws Exception {
        double step = 1e-6;
        double[] slope = new double[Numbers.values(network().model().params()).length];
        for (int i = 0; i < slope.length; i++) {
            for (int sign : new int[] {1, -1}) {
                Net net = network();
                INDArray params = net.model().params();
                params.putScalar(i, params.getDouble(i) + sign * step);
                slope[i] += sign * score(net, batch) / (2 * step);
            }
        }
        return slope;
    }

    private void train(File scratch) throws Exception {
        Net net = network();
        List<Double> scores = new ArrayList<>();
        Adapter.listen(net.model(), scores::add);
        List<Object> steps = new ArrayList<>();
        result.put("steps", steps);
        int epoch = 0;
        for (JsonNode batch : job.get("batches")) {
            for (; epoch < batch.path("epoch").asInt(); epoch++) {
                net.endEpoch();
            }
            scores.clear();
            Map<String, Object> step = step(net, batch, randomSeed + steps.size());
            step.put("scores", Numbers.json(scores));
            if (wanted.contains("step_params")) {
                step.put("params", params(net));
            }
            steps.add(step);
            if (steps.size() == job.path("save_after").asInt()) {
                save(net, scratch);
            }
        }
        result.put("final_params", params(net));
        if (wanted.contains("updater_state")) {
            result.put("updater_state", Numbers.vectorJson(net.updaterState()));
        }
    }

    private Map<String, Object> step(Net net, JsonNode batch, long seed) throws Exception {
        Map<String, Object> step = new LinkedHashMap<>();
        Minibatch data = new Minibatch(batch);
        Nd4j.getRandom().setSeed(seed);
        if (!batch.hasNonNull("pretrain_layer")) {
            net.fit(data);
        } else {
            net.pretrain(batch.get("pretrain_layer"), data);
            if (job.has("noise")) {
                step.put("noise", noise(seed, (int) data.features[0].size(0)));
            }
        }
        if (wanted.contains("features_after")) {
            step.put("features_after", Numbers.arraysJson(data.features));
        }
        return step;
    }

    /** The normal draws that a VariationalAutoencoder has just made, drawn again from their seed. */
    private List<Object> noise(long seed, int rows) {
        Nd4j.getRandom().setSeed(seed);
        List<Object> draws = new ArrayList<>();
        for (int i = 0; i < job.get("noise").get("draws").asInt(); i++) {
            draws.add(Numbers.arrayJson(Nd4j.randn(rows, job.get("noise").get("size").asInt())));
        }
        return draws;
    }

    /** Saves the network, and records what the saved file makes of the first batch. */
    private void save(Net net, File file) throws Exception {
        ModelSerializer.writeModel(net.model(), file, true);
        JsonNode first = job.get("batches").get(0);
        Normalizer<?> normalizer = null;
        if (job.has("normalizer")) {
            normalizer = Models.fittedNormalizer(job.get("normalizer").asText(), new Minibatch(first));
            ModelSerializer.addNormalizerToModel(file, normalizer);
        }
        result.put("model", Numbers.json(Files.readAllBytes(file.toPath())));
        // 0.9.1 cannot read back some of the graphs that it saves.
        if (wanted.contains("forward")) {
            result.put("saved_output", Numbers.arraysJson(Net.restore(file).output(Models.normalized(first, normalizer))));
        }
    }
}
