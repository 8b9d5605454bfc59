import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.*;
import java.util.concurrent.Callable;
import javax.tools.*;
import org.nd4j.shade.jackson.databind.JsonNode;

/** Compiles each job's Java statements into a function that returns the variable they define. */
final class Fragments {
    private static final String[] IMPORTS = {
        "java.util.*",
        "org.deeplearning4j.nn.api.OptimizationAlgorithm",
        "org.deeplearning4j.nn.conf.*",
        "org.deeplearning4j.nn.conf.distribution.*",
        "org.deeplearning4j.nn.conf.graph.*",
        "org.deeplearning4j.nn.conf.graph.rnn.*",
        "org.deeplearning4j.nn.conf.inputs.InputType",
        "org.deeplearning4j.nn.conf.layers.*",
        "org.deeplearning4j.nn.conf.layers.misc.*",
        "org.deeplearning4j.nn.conf.layers.variational.*",
        "org.deeplearning4j.nn.conf.preprocessor.*",
        "org.deeplearning4j.nn.conf.stepfunctions.*",
        "org.deeplearning4j.nn.transferlearning.*",
        "org.deeplearning4j.nn.weights.*",
        "org.nd4j.linalg.activations.Activation",
        "org.nd4j.linalg.activations.impl.*",
        "org.nd4j.linalg.dataset.api.preprocessor.*",
        "org.nd4j.linalg.factory.Nd4j",
        "org.nd4j.linalg.learning.config.*",
        "org.nd4j.linalg.lossfunctions.LossFunctions",
        "org.nd4j.linalg.lossfunctions.LossFunctions.LossFunction",
        "org.nd4j.linalg.lossfunctions.impl.*",
    };

    /** One function per job. That of a fragment which does not compile throws javac's message. */
    @SuppressWarnings("unchecked")
    static List<Callable<Object>> compile(JsonNode jobs, Path folder) throws Exception {
        Map<String, Path> sources = new LinkedHashMap<>();
        for (int i = 0; i < jobs.size(); i++) {
            if (jobs.get(i).has("source")) {
                sources.put(name(i), write(name(i), jobs.get(i), folder));
            }
        }
        Map<String, String> errors = new HashMap<>();
        while (!sources.isEmpty() && !javac(sources.values(), errors)) {
            if (!sources.keySet().removeAll(errors.keySet())) {
                throw new IllegalStateException("javac failed: " + errors);
            }
        }
        ClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()});
        List<Callable<Object>> functions = new ArrayList<>();
        for (int i = 0; i < jobs.size(); i++) {
            String name = name(i);
            functions.add(() -> {
                if (errors.containsKey(name)) {
                    throw new IllegalArgumentException("does not compile: " + errors.get(name));
                }
                return ((Callable<Object>) loader.loadClass(name).getConstructor().newInstance()).call();
            });
        }
        return functions;
    }

    private static String name(int job) {
        return "Fragment" + job;
    }

    private static Path write(String name, JsonNode job, Path folder) throws Exception {
        List<String> lines = new ArrayList<>();
        for (String[] imports : new String[][] {IMPORTS, Adapter.IMPORTS}) {
            Arrays.stream(imports).forEach(each -> lines.add("import " + each + ";"));
        }
        lines.add("public class " + name + " implements java.util.concurrent.Callable<Object> {");
        lines.add("public Object call() throws Exception {");
        lines.add(job.get("source").asText());
        lines.add("return " + job.path("variable").asText("conf") + "; }}");
        return Files.write(folder.resolve(name + ".java"), lines);
    }

    private static boolean javac(Collection<Path> sources, Map<String, String> errors) {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        DiagnosticListener<JavaFileObject> listener = problem -> {
            if (problem.getKind() == Diagnostic.Kind.ERROR) {
                String file = Paths.get(problem.getSource().toUri()).getFileName().toString();
                errors.putIfAbsent(file.replace(".java", ""), problem.getMessage(Locale.ROOT));
            }
        };
        Iterable<? extends JavaFileObject> units =
                files.getJavaFileObjects(sources.stream().map(Path::toString).toArray(String[]::new));
        return compiler.getTask(null, files, listener, Arrays.asList("-proc:none"), null, units).call();
    }
}
