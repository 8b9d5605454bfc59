import java.util.Set;
import org.deeplearning4j.nn.api.OptimizationAlgorithm;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.inputs.InputType;
import org.deeplearning4j.nn.conf.layers.ConvolutionLayer;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.FeedForwardLayer;
import org.deeplearning4j.nn.conf.layers.LSTM;
import org.deeplearning4j.nn.conf.layers.Layer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.conf.layers.SubsamplingLayer;
import org.deeplearning4j.nn.conf.layers.recurrent.LastTimeStep;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.nn.weights.WeightInit;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.AdaGrad;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.learning.config.IUpdater;
import org.nd4j.linalg.learning.config.Nesterovs;
import org.nd4j.linalg.learning.config.RmsProp;
import org.nd4j.linalg.learning.config.Sgd;
import org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction;
import org.nd4j.shade.jackson.databind.JsonNode;

/** A task's network in DL4J 1.0.0-M2.1, whose workspaces are on by default. */
final class Release {
    static MultiLayerNetwork network(JsonNode task, Set<String> notes) {
        JsonNode updater = task.get("updater"), layers = task.get("layers"), shape = task.get("shape");
        NeuralNetConfiguration.Builder settings = new NeuralNetConfiguration.Builder()
                .seed(1)
                .weightInit(WeightInit.XAVIER)
                .updater(updater(updater))
                .l2(updater.get("l2").asDouble());
        if (updater.get("weight_decay").asDouble() > 0) {
            settings.weightDecay(updater.get("weight_decay").asDouble());
        }
        if (updater.get("searches_line").asBoolean()) {
            settings.optimizationAlgo(OptimizationAlgorithm.LINE_GRADIENT_DESCENT);
        }
        NeuralNetConfiguration.ListBuilder list = settings.list();
        for (int i = 0; i < layers.size(); i++) {
            list.layer(layer(layers.get(i), i == layers.size() - 1 ? task.get("loss").asText() : null));
        }
        if (shape.size() == 3) {
            list.setInputType(InputType.convolutionalFlat(
                    shape.get(1).asInt(), shape.get(2).asInt(), shape.get(0).asInt()));
        }
        MultiLayerNetwork net = new MultiLayerNetwork(list.build());
        net.init();
        notes.add("1.0.0-M2.1, " + System.getProperty("backend") + ", " + Nd4j.factory().blas().getBlasVendor());
        return net;
    }

    private static IUpdater updater(JsonNode updater) {
        double rate = updater.get("rate").asDouble();
        double momentum = updater.get("momentum").asDouble(), epsilon = updater.get("epsilon").asDouble();
        switch (updater.get("type").asText()) {
            case "AdaGrad": return new AdaGrad(rate, epsilon);
            case "Adam": return new Adam(rate, 0.9, 0.999, epsilon);
            case "Nesterovs": return new Nesterovs(rate, momentum);
            case "RmsProp": return new RmsProp(rate, momentum, epsilon);
            case "Sgd": return new Sgd(rate);
            default: throw new Worker.Unsupported("not written here for this updater");
        }
    }

    private static Layer layer(JsonNode layer, String loss) {
        int[] kernel = square(layer.get("kernel")), stride = square(layer.get("stride"));
        switch (layer.get("type").asText()) {
            case "Convolution":
                return sized(new ConvolutionLayer.Builder(kernel, stride), layer);
            case "MaxPooling":
                return new SubsamplingLayer.Builder(SubsamplingLayer.PoolingType.MAX, kernel, stride).build();
            case "LSTM":
                return new LastTimeStep(sized(new LSTM.Builder(), layer));
            case "Dense":
                return loss == null
                        ? sized(new DenseLayer.Builder(), layer)
                        : sized(new OutputLayer.Builder(LossFunction.valueOf(loss)), layer);
            default:
                throw new Worker.Unsupported("1.0 has no " + layer.get("type").asText());
        }
    }

    private static int[] square(JsonNode side) {
        return new int[] {side.asInt(), side.asInt()};
    }

    private static Layer sized(FeedForwardLayer.Builder<?> builder, JsonNode layer) {
        builder.nIn(layer.get("n_in").asInt()).nOut(layer.get("n_out").asInt());
        builder.activation(Activation.valueOf(layer.get("activation").asText()));
        if (layer.get("keep").asDouble() < 1) {
            builder.dropOut(layer.get("keep").asDouble());
        }
        return builder.build();
    }

    /** Sequences are [N, F, T]. Images stay flat. */
    static INDArray shaped(JsonNode task, INDArray rows) {
        JsonNode shape = task.get("shape");
        return shape.size() == 2 ? rows.reshape('c', rows.rows(), shape.get(0).asInt(), shape.get(1).asInt()) : rows;
    }

    static INDArray outputs(MultiLayerNetwork net, INDArray x) {
        return net.output(x);
    }

    /** Gathers each minibatch into the same arrays. */
    static final class Batch {
        private final INDArray x, y, features, labels, input;

        Batch(JsonNode task, INDArray x, INDArray y) {
            this.x = x;
            this.y = y;
            features = Nd4j.create(task.get("batch").asInt(), x.columns());
            labels = y == null ? features : Nd4j.create(features.rows(), y.columns());
            input = shaped(task, features);
        }

        void fit(MultiLayerNetwork net, int[] rows) {
            Nd4j.pullRows(x, features, 1, rows);
            if (y != null) {
                Nd4j.pullRows(y, labels, 1, rows);
            }
            net.fit(input, labels);
        }
    }
}
