import java.io.IOException;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.MultiDataSet;
import org.nd4j.shade.jackson.databind.JsonNode;

/** Fresh arrays for one call, with an entry for each input or output. An absent part is null. */
final class Minibatch {
    final INDArray[] features;
    final INDArray[] labels;
    final INDArray[] featureMasks;
    final INDArray[] labelMasks;

    Minibatch(JsonNode batch) throws IOException {
        features = Numbers.arrays(batch.get("features"));
        labels = Numbers.arrays(batch.get("labels"));
        featureMasks = Numbers.arrays(batch.get("feature_mask"));
        labelMasks = Numbers.arrays(batch.get("mask"));
    }

    DataSet single() {
        return new DataSet(first(features), first(labels), first(featureMasks), first(labelMasks));
    }

    MultiDataSet multiple() {
        return new MultiDataSet(features, labels, featureMasks, labelMasks);
    }

    static INDArray first(INDArray[] arrays) {
        return arrays == null ? null : arrays[0];
    }
}
