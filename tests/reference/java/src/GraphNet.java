import java.util.Map;
import java.util.TreeMap;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.graph.ComputationGraph;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.shade.jackson.databind.JsonNode;

/** A ComputationGraph. */
final class GraphNet implements Net {
    private final ComputationGraph net;

    GraphNet(ComputationGraph net) {
        this.net = net;
    }

    @Override
    public Model model() {
        return net;
    }

    @Override
    public Object activations(Minibatch batch, boolean training) {
        net.setInputs(batch.features);
        net.setLayerMaskArrays(batch.featureMasks, null);
        Map<String, Object> activations = new TreeMap<>();
        Adapter.activations(net, training).forEach((name, each) -> activations.put(name, Numbers.arrayJson(each)));
        return activations;
    }

    @Override
    public INDArray[] output(Minibatch batch) {
        return Adapter.output(net, batch);
    }

    @Override
    public INDArray[] timeStep(INDArray[] features) {
        return net.rnnTimeStep(features);
    }

    @Override
    public void clearState() {
        net.rnnClearPreviousState();
    }

    @Override
    public double score(Minibatch batch) {
        net.getConfiguration().setBackpropType(BackpropType.Standard);
        net.setInputs(batch.features);
        net.setLabels(batch.labels);
        net.setLayerMaskArrays(batch.featureMasks, batch.labelMasks);
        net.computeGradientAndScore();
        return net.score();
    }

    @Override
    public void fit(Minibatch batch) {
        Adapter.stopPretraining(net);
        net.fit(batch.multiple());
    }

    @Override
    public void pretrain(JsonNode layer, Minibatch batch) {
        net.pretrainLayer(layer.asText(), Adapter.iterator(batch.multiple()));
    }

    @Override
    public void endEpoch() {
        Adapter.endEpoch(net);
    }

    @Override
    public INDArray updaterState() {
        return net.getUpdater().getStateViewArray();
    }
}
