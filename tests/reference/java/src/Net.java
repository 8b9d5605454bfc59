import java.io.File;
import java.io.IOException;
import java.util.zip.ZipFile;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.ComputationGraphConfiguration;
import org.deeplearning4j.nn.conf.MultiLayerConfiguration;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.util.ModelSerializer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.ObjectMapper;

/** What the harness asks of a MultiLayerNetwork and of a ComputationGraph alike. */
interface Net {
    static Net of(Object conf) {
        Net net = conf instanceof MultiLayerConfiguration
                ? new ListNet(new MultiLayerNetwork((MultiLayerConfiguration) conf))
                : new GraphNet(new ComputationGraph((ComputationGraphConfiguration) conf));
        net.model().init();
        return net;
    }

    static Net restore(File file) throws IOException {
        try (ZipFile zip = new ZipFile(file)) {
            JsonNode conf = new ObjectMapper().readTree(zip.getInputStream(zip.getEntry("configuration.json")));
            return conf.has("vertices")
                    ? new GraphNet(ModelSerializer.restoreComputationGraph(file, true))
                    : new ListNet(ModelSerializer.restoreMultiLayerNetwork(file, true));
        }
    }

    Model model();

    /** As JSON: a list that starts with the input, or for a graph a map by name. */
    Object activations(Minibatch batch, boolean training);

    INDArray[] output(Minibatch batch);

    INDArray[] timeStep(INDArray[] features);

    void clearState();

    /** The score of the whole batch, never truncated. Its gradient is left in the model. */
    double score(Minibatch batch);

    void fit(Minibatch batch);

    /** A layer is an index, or in a graph a name. */
    void pretrain(JsonNode layer, Minibatch batch);

    void endEpoch();

    INDArray updaterState();
}
