import java.util.Map;
import java.util.function.DoubleConsumer;
import org.deeplearning4j.datasets.iterator.impl.SingletonMultiDataSetIterator;
import org.deeplearning4j.eval.Evaluation;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.optimize.api.IterationListener;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.rng.Random;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.RandomFactory;

/** What is particular to DL4J 0.9.1. */
final class Adapter {
    static final String[] IMPORTS = {"org.deeplearning4j.eval.*"};

    /** This release has one precision for the whole process. */
    static void start(boolean float64) {
        Nd4j.setDataType(float64 ? DataBuffer.Type.DOUBLE : DataBuffer.Type.FLOAT);
        Nd4j.getMemoryManager().togglePeriodicGc(false);
        // Each new seed refills the generator's buffer, which by default holds ten million numbers.
        Random random = Nd4j.getRandomFactory().getNewRandomInstance(1, 200_000);
        Nd4j.randomFactory = new RandomFactory(random.getClass()) {
            @Override
            public Random getRandom() {
                return random;
            }
        };
    }

    static INDArray array(double[] values, int... shape) {
        return Nd4j.create(values, shape, 'c');
    }

    static void listen(Model net, DoubleConsumer scores) {
        net.setListeners(new IterationListener() {
            @Override
            public boolean invoked() {
                return false;
            }

            @Override
            public void invoke() {}

            @Override
            public void iterationDone(Model model, int iteration) {
                scores.accept(model.score());
            }
        });
    }

    /** With the flag left on, each call of fit would pretrain first. */
    static void stopPretraining(MultiLayerNetwork net) {
        net.getLayerWiseConfigurations().setPretrain(false);
    }

    static void stopPretraining(ComputationGraph net) {
        net.getConfiguration().setPretrain(false);
    }

    static MultiDataSetIterator iterator(MultiDataSet data) {
        return new SingletonMultiDataSetIterator(data);
    }

    static Map<String, INDArray> activations(ComputationGraph net, boolean training) {
        return net.feedForward(training, false, true);
    }

    static INDArray[] output(ComputationGraph net, Minibatch batch) {
        net.setInputs(batch.features);
        net.setLayerMaskArrays(batch.featureMasks, null);
        return net.output(false, batch.features);
    }

    /** This release does not count epochs. */
    static void endEpoch(Model net) {}

    static int count(Object evaluation, int actual, int predicted) {
        return ((Evaluation) evaluation).getConfusionMatrix().getCount(actual, predicted);
    }
}
