import java.util.ArrayList;
import java.util.List;
import org.deeplearning4j.nn.api.Model;
import org.deeplearning4j.nn.conf.BackpropType;
import org.deeplearning4j.nn.multilayer.MultiLayerNetwork;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.shade.jackson.databind.JsonNode;

/** A MultiLayerNetwork. */
final class ListNet implements Net {
    private final MultiLayerNetwork net;

    ListNet(MultiLayerNetwork net) {
        this.net = net;
    }

    @Override
    public Model model() {
        return net;
    }

    @Override
    public Object activations(Minibatch batch, boolean training) {
        net.setInput(batch.features[0]);
        net.setLayerMaskArrays(Minibatch.first(batch.featureMasks), null);
        List<Object> activations = new ArrayList<>();
        net.feedForward(training).forEach(each -> activations.add(Numbers.arrayJson(each)));
        return activations;
    }

    @Override
    public INDArray[] output(Minibatch batch) {
        INDArray x = batch.features[0];
        return new INDArray[] {
            batch.featureMasks == null ? net.output(x, false) : net.output(x, false, batch.featureMasks[0], null)
        };
    }

    @Override
    public INDArray[] timeStep(INDArray[] features) {
        return new INDArray[] {net.rnnTimeStep(features[0])};
    }

    @Override
    public void clearState() {
        net.rnnClearPreviousState();
    }

    @Override
    public double score(Minibatch batch) {
        net.getLayerWiseConfigurations().setBackpropType(BackpropType.Standard);
        net.setInput(batch.features[0]);
        net.setLabels(batch.labels[0]);
        net.setLayerMaskArrays(Minibatch.first(batch.featureMasks), Minibatch.first(batch.labelMasks));
        net.computeGradientAndScore();
        return net.score();
    }

    @Override
    public void fit(Minibatch batch) {
        Adapter.stopPretraining(net);
        net.fit(batch.single());
    }

    @Override
    public void pretrain(JsonNode layer, Minibatch batch) {
        net.pretrainLayer(layer.asInt(), batch.features[0]);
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
