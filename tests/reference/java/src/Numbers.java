import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.*;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.shade.jackson.databind.JsonNode;

/** Arrays and files as JSON. An array travels as its shape and its big-endian doubles, row by row. */
final class Numbers {
    static double[] values(JsonNode array) throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(array.get("$doubles").binaryValue());
        double[] values = new double[bytes.remaining() / Double.BYTES];
        bytes.asDoubleBuffer().get(values);
        return values;
    }

    /** A fresh array, since DL4J may write into what it is given. A vector becomes one row. */
    static INDArray array(JsonNode array) throws IOException {
        if (array == null || array.isNull()) {
            return null;
        }
        double[] values = values(array);
        int[] shape = new int[array.get("shape").size()];
        Arrays.setAll(shape, axis -> array.get("shape").get(axis).asInt());
        return Adapter.array(values, shape.length == 1 ? new int[] {1, values.length} : shape);
    }

    /** From one array or a list of them; null where there is none. */
    static INDArray[] arrays(JsonNode given) throws IOException {
        if (given == null || given.isNull()) {
            return null;
        }
        INDArray[] arrays = new INDArray[given.isArray() ? given.size() : 1];
        for (int i = 0; i < arrays.length; i++) {
            arrays[i] = array(given.isArray() ? given.get(i) : given);
        }
        return arrays;
    }

    static double[] values(INDArray array) {
        return array == null || array.length() == 0 ? new double[0] : array.dup('c').data().asDouble();
    }

    static Object vectorJson(INDArray array) {
        return json(values(array));
    }

    static Object arrayJson(INDArray array) {
        int[] shape = new int[array.rank()];
        Arrays.setAll(shape, axis -> (int) array.size(axis));
        return json(values(array), shape);
    }

    /** One array as itself, and several as a list. */
    static Object arraysJson(INDArray[] arrays) {
        return arrays.length == 1 ? arrayJson(arrays[0]) : Arrays.stream(arrays).map(Numbers::arrayJson).toArray();
    }

    static Object json(double value) {
        return json(new double[] {value}, new int[0]);
    }

    static Object json(double[] values) {
        return json(values, values.length);
    }

    static Object json(List<Double> values) {
        return json(values.stream().mapToDouble(each -> each).toArray());
    }

    static Object json(byte[] file) {
        return Collections.singletonMap("$bytes", file);
    }

    private static Object json(double[] values, int... shape) {
        ByteBuffer bytes = ByteBuffer.allocate(values.length * Double.BYTES);
        bytes.asDoubleBuffer().put(values);
        Map<String, Object> array = new LinkedHashMap<>();
        array.put("shape", shape);
        array.put("$doubles", bytes.array());
        return array;
    }
}
