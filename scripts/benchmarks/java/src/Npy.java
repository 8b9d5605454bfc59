import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** The benchmark's own .npy files, read the same way under both releases. */
final class Npy {
    private static final Pattern SHAPE = Pattern.compile("'shape': \\((\\d+),( \\d)?");

    private final ByteBuffer values;
    private final boolean holdsClasses;
    private final int rows;

    private Npy(Path path) throws IOException {
        byte[] bytes = Files.readAllBytes(path);
        values = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        String header = new String(bytes, 10, values.getShort(8), StandardCharsets.US_ASCII);
        values.position(10 + header.length());
        holdsClasses = header.contains("<i8");
        Matcher shape = SHAPE.matcher(header);
        shape.find();
        boolean isVector = shape.group(2) == null && !holdsClasses;
        rows = isVector ? 1 : Integer.parseInt(shape.group(1));
    }

    /** Floats as a matrix with a row for each example. A vector is one row. */
    static INDArray read(Path path) throws IOException {
        return new Npy(path).matrix();
    }

    /** Targets as they are, or classes as one-hot rows. */
    static INDArray readLabels(Path path, int classes) throws IOException {
        Npy file = new Npy(path);
        if (!file.holdsClasses) {
            return file.matrix();
        }
        float[] oneHot = new float[file.rows * classes];
        for (int row = 0; row < file.rows; row++) {
            oneHot[row * classes + (int) file.values.getLong()] = 1;
        }
        return Nd4j.create(oneHot, new int[] {file.rows, classes}, 'c');
    }

    /** Floats row by row, with no header. */
    static void writeBare(INDArray matrix, Path path) throws IOException {
        float[] floats = matrix.dup('c').data().asFloat();
        ByteBuffer bytes = ByteBuffer.allocate(4 * floats.length).order(ByteOrder.LITTLE_ENDIAN);
        bytes.asFloatBuffer().put(floats);
        Files.write(path, bytes.array());
    }

    private INDArray matrix() {
        float[] floats = new float[values.remaining() / 4];
        values.asFloatBuffer().get(floats);
        return Nd4j.create(floats, new int[] {rows, floats.length / rows}, 'c');
    }
}
