import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.shade.jackson.databind.JsonNode;
import org.nd4j.shade.jackson.databind.ObjectMapper;

/** Runs the jobs in FOLDER/jobs.json on DL4J and writes one result each to FOLDER/results.json. */
public final class Harness {
    public static void main(String[] arguments) throws Exception {
        Path folder = Paths.get(arguments[0]);
        Adapter.start(arguments[1].equals("float64"));
        ObjectMapper mapper = new ObjectMapper();
        JsonNode jobs = mapper.readTree(folder.resolve("jobs.json").toFile());
        List<Callable<Object>> subjects = Fragments.compile(jobs, folder);
        List<Map<String, Object>> results = new ArrayList<>();
        for (int i = 0; i < jobs.size(); i++) {
            Map<String, Object> result = new LinkedHashMap<>();
            File scratch = Files.createTempFile(folder, "scratch", null).toFile();
            System.err.println("job " + jobs.get(i).path("name").asText()); // Names a native crash.
            try {
                run(jobs.get(i), subjects.get(i), scratch, result);
            } catch (Exception | AssertionError failure) {
                result.put("error", failure.getClass().getSimpleName() + ": " + failure.getMessage());
                result.put("trace", Arrays.stream(failure.getStackTrace()).map(String::valueOf).toArray());
            }
            results.add(result);
        }
        mapper.writeValue(folder.resolve("results.json").toFile(), results);
        System.exit(0); // ND4J leaves threads running.
    }

    private static void run(
            JsonNode job, Callable<Object> subject, File scratch, Map<String, Object> result)
            throws Exception {
        switch (job.get("kind").asText()) {
            case "train":
                new Training(job, subject, result).record(scratch);
                break;
            case "run":
                Models.run(job, result);
                break;
            case "evaluate":
                Statistics.evaluate(job, subject.call(), result);
                break;
            case "normalize":
                Statistics.normalize(job, subject.call(), result);
                break;
            case "array":
                result.put("array", Numbers.arrayJson((INDArray) subject.call()));
                break;
            default:
                throw new IllegalArgumentException("unknown kind of job: " + job.get("kind"));
        }
    }
}
