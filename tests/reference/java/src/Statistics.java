import java.io.ByteArrayOutputStream;
import java.lang.reflect.Method;
import java.util.*;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.dataset.api.preprocessor.DataNormalization;
import org.nd4j.linalg.dataset.api.preprocessor.serializer.NormalizerSerializer;
import org.nd4j.shade.jackson.databind.JsonNode;

/** Evaluations and normalizers. */
final class Statistics {
    /** Reflection finds the figures, since the releases keep these classes in other packages. */
    static void evaluate(JsonNode job, Object evaluation, Map<String, Object> result) throws Exception {
        Class<?> type = evaluation.getClass();
        INDArray labels = Numbers.array(job.get("labels"));
        type.getMethod("eval", INDArray.class, INDArray.class)
                .invoke(evaluation, labels, Numbers.array(job.get("outputs")));
        Map<String, Object> figures = new TreeMap<>();
        for (Method method : type.getMethods()) {
            if (method.getReturnType() == double.class && method.getParameterCount() <= 1) {
                for (Object[] arguments : arguments(method, job.get("columns").asInt())) {
                    String call = method.getName() + "(" + (arguments.length == 0 ? "" : arguments[0]) + ")";
                    figures.put(call, Numbers.json((double) method.invoke(evaluation, arguments)));
                }
            }
        }
        result.put("figures", figures);
        if (type.getSimpleName().equals("Evaluation")) {
            result.put("confusion", confusion(evaluation, job.get("columns").asInt()));
        }
    }

    private static int[][] confusion(Object evaluation, int classes) {
        int[][] counts = new int[classes][classes];
        for (int i = 0; i < classes * classes; i++) {
            counts[i / classes][i % classes] = Adapter.count(evaluation, i / classes, i % classes);
        }
        return counts;
    }

    /** Every way to call a figure: bare, for each class or column, or for each kind of average. */
    private static List<Object[]> arguments(Method method, int columns) {
        List<Object[]> calls = new ArrayList<>();
        Class<?> type = method.getParameterCount() == 0 ? void.class : method.getParameterTypes()[0];
        if (type == void.class) {
            calls.add(new Object[0]);
        } else if (type == int.class || type == Integer.class) {
            for (int column = 0; column < columns; column++) {
                calls.add(new Object[] {column});
            }
        } else if (type.getSimpleName().equals("EvaluationAveraging")) {
            Arrays.stream(type.getEnumConstants()).forEach(each -> calls.add(new Object[] {each}));
        }
        return calls;
    }

    static void normalize(JsonNode job, Object subject, Map<String, Object> result) throws Exception {
        DataNormalization normalizer = (DataNormalization) subject;
        normalizer.fit(new Minibatch(job.get("fitted")).single());
        DataSet data = new Minibatch(job.get("given")).single();
        normalizer.transform(data);
        result.put("transformed", json(data));
        normalizer.revertFeatures(data.getFeatures());
        if (normalizer.isFitLabel()) {
            normalizer.revertLabels(data.getLabels());
        }
        result.put("reverted", json(data));
        if (job.get("save").asBoolean()) {
            ByteArrayOutputStream file = new ByteArrayOutputStream();
            NormalizerSerializer.getDefault().write(normalizer, file);
            result.put("file", Numbers.json(file.toByteArray()));
        }
    }

    private static Object json(DataSet data) {
        Map<String, Object> arrays = new LinkedHashMap<>();
        arrays.put("features", Numbers.arrayJson(data.getFeatures()));
        arrays.put("labels", Numbers.arrayJson(data.getLabels()));
        return arrays;
    }
}
