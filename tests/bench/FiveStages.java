import java.nio.file.*;

/** filter "GET " | map $1 | distinct | sorted | limit 10, as a parallel stream. */
public class FiveStages {
    public static void main(String[] arguments) throws Exception {
        try (var lines = Files.lines(Path.of(arguments[0]))) {
            lines.parallel()
                .filter(line -> line.contains("GET "))
                .map(line -> line.substring(0, line.indexOf(' ')))
                .distinct()
                .sorted()
                .limit(10)
                .forEachOrdered(System.out::println);
        }
    }
}
