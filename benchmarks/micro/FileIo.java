// A temporary file: written and read by lines, then in small pieces without a buffer, and reopened.
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

public class FileIo {
    static long byLines(Path path, int count) throws IOException {
        try (BufferedWriter writer = Files.newBufferedWriter(path)) {
            for (int i = 0; i < count; i++) {
                writer.write("entry " + i + " of the ledger\n");
            }
        }
        long checksum = 0;
        try (BufferedReader reader = Files.newBufferedReader(path)) {
            for (String line; (line = reader.readLine()) != null; ) {
                checksum = checksum * 31 + line.hashCode();
            }
        }
        return checksum;
    }

    static long inPieces(Path path, int count) throws IOException {
        long checksum = 0;
        byte[] piece = new byte[64];
        for (int opened = 0; opened < count; opened++) {
            try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r");
                    FileChannel channel = FileChannel.open(path)) {
                long size = Files.size(path) - piece.length;
                for (int i = 0; i < 10; i++) {
                    file.seek((opened * 7919L + i * 104_729L) % size);
                    file.readFully(piece);
                    channel.read(ByteBuffer.wrap(piece, 0, 32), i * 4099L);
                    checksum = checksum * 31 + piece[i] + piece[63 - i];
                }
            }
        }
        return checksum;
    }

    static long run(int scale) throws IOException {
        Path path = Files.createTempFile("FileIo", ".txt");
        try {
            return byLines(path, 400_000 * scale) * 31 + inPieces(path, 2000 * scale);
        } finally {
            Files.delete(path);
        }
    }

    public static void main(String[] args) throws Exception {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 5;
        int scale = args.length > 1 ? Integer.parseInt(args[1]) : 1;
        long checksum = 0;
        for (int round = 0; round < rounds; round++) {
            long start = System.nanoTime();
            long result = run(scale);
            System.err.println("round " + (System.nanoTime() - start));
            if (round > 0 && result != checksum) {
                throw new IllegalStateException("checksum changed from " + checksum + " to " + result);
            }
            checksum = result;
        }
        System.out.println("checksum " + checksum);
    }
}
