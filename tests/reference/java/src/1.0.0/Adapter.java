import java.util.Map;
import java.util.function.DoubleConsumer;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.deeplearning4j.optimize.api.BaseTrainingListener;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.linalg.dataset.adapter.SingletonMultiDataSetIterator;
import org.nd4j.linalg.dataset.api.iterator.MultiDataSetIterator;
import org.nd4j.linalg.factory.Nd4j;

/** What is particular to DL4J 1.0.0. */
final class Adapter {
    static final String[] IMPORTS = {
        "org.deeplearning4j.nn.conf.constraint.*",
        "org.deeplearning4j.nn.conf.dropout.*",
        "org.deeplearning4j.nn.conf.layers.convolutional.*",
        "org.deeplearning4j.nn.conf.layers.recurrent.*",
        "org.deeplearning4j.nn.conf.layers.util.*",
        "org.deeplearning4j.nn.conf.weightnoise.*",
        "org.nd4j.evaluation.classification.*",
        "org.nd4j.evaluation.regression.*",
        "org.nd4j.linalg.api.buffer.DataType",
        "org.nd4j.linalg.schedule.*",
    };

    /** The precision of new arrays. A network casts them to the dataType in its configuration. */
    static void start(boolean float64) {
        DataType type = float64 ? DataType.DOUBLE : DataType.FLOAT;
        Nd4j.setDefaultDataTypes(type, type);
        Nd4j.getMemoryManager().togglePeriodicGc(false);
    }

    static INDArray array(double[] values, int... shape) {
        return Nd4j.createFromArray(values).reshape('c', shape).castTo(Nd4j.dataType());
    }

    static void listen(Model net, DoubleConsumer scores) {
        net.setListeners(new BaseTrainingListener() {
            @Override
            public void iterationDone(Model model, int iteration, int epoch) {
                scores.accept(model.score());
            }
        });
    }

    /** This release's fit never pretrains. */
    static void stopPretraining(Model net) {}

    static MultiDataSetIterator iterator(MultiDataSet data) {
        return new SingletonMultiDataSetIterator(data);
    }

    static Map<String, INDArray> activations(ComputationGraph net, boolean training) {
        return net.feedForward(training);
    }

    static INDArray[] output(ComputationGraph net, Minibatch batch) {
        return net.output(false, batch.features, batch.featureMasks);
    }

    /** What fit(iterator) does after its last batch. */
    static void endEpoch(MultiLayerNetwork net) {
        net.incrementEpochCount();
    }

    static void endEpoch(ComputationGraph net) {
        net.incrementEpochCount();
    }

    static int count(Object evaluation, int actual, int predicted) {
        return ((Evaluation) evaluation).getConfusionMatrix().getCount(actual, predicted);
    }
}
