import java.util.Set;
import org.deeplearning4j.nn.api.OptimizationAlgorithm;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.Updater;
import org.deeplearning4j.nn.conf.WorkspaceMode;
import org.deeplearning4j.nn.conf.layers.RBM;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.weights.WeightInit;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;
import org.nd4j.shade.jackson.databind.JsonNode;

/** An RBM in DL4J 0.9.1, the last release that has one. */
final class Release {
    static MultiLayerNetwork network(JsonNode task, Set<String> notes) {
        JsonNode layer = task.get("layers").get(0);
        if (!layer.get("type").asText().equals("RBM")) {
            throw new Worker.Unsupported("written here for the RBM only");
        }
        MultiLayerNetwork net = new MultiLayerNetwork(new NeuralNetConfiguration.Builder()
                .seed(1)
                .trainingWorkspaceMode(WorkspaceMode.SINGLE)
                .optimizationAlgo(OptimizationAlgorithm.STOCHASTIC_GRADIENT_DESCENT)
                .weightInit(WeightInit.XAVIER)
                .updater(Updater.SGD)
                .learningRate(task.get("updater").get("rate").asDouble())
                .list()
                .layer(0, new RBM.Builder()
                        .nIn(layer.get("n_in").asInt())
                        .nOut(layer.get("n_out").asInt())
                        .lossFunction(LossFunction.MSE)
                        .build())
                .pretrain(true)
                .backprop(false)
                .build());
        net.init();
        notes.add("on " + Nd4j.factory().blas().getBlasVendor());
        notes.add("starts its chain from probabilities, and always scores each minibatch");
        return net;
    }

    static INDArray shaped(JsonNode task, INDArray rows) {
        return rows;
    }

    static INDArray outputs(MultiLayerNetwork net, INDArray x) {
        var rbm = (org.deeplearning4j.nn.layers.feedforward.rbm.RBM) net.getLayer(0);
        return rbm.propDown(rbm.propUp(x));
    }

    static final class Batch {
        private final INDArray x;

        Batch(JsonNode task, INDArray x, INDArray y) {
            this.x = x;
        }

        void fit(MultiLayerNetwork net, int[] rows) {
            net.pretrainLayer(0, Nd4j.pullRows(x, 1, rows));
        }
    }
}
