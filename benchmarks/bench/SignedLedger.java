// A chain of blocks: SHA-256 Merkle trees, RSA by BigInteger.modPow, and balances with interest.
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.zip.CRC32;

public class SignedLedger {
    static final BigInteger P = BigInteger.TWO.pow(521).subtract(BigInteger.ONE);
    static final BigInteger Q = BigInteger.TWO.pow(607).subtract(BigInteger.ONE);
    static final BigInteger MODULUS = P.multiply(Q);
    static final BigInteger PUBLIC_KEY = BigInteger.valueOf(65537);
    static final BigInteger PRIVATE_KEY =
            PUBLIC_KEY.modInverse(P.subtract(BigInteger.ONE).multiply(Q.subtract(BigInteger.ONE)));

    static byte[] merkleRoot(MessageDigest sha, List<byte[]> hashes) {
        if (hashes.size() == 1) {
            return hashes.getFirst();
        }
        List<byte[]> parents = new ArrayList<>();
        for (int i = 0; i < hashes.size(); i += 2) {
            sha.update(hashes.get(i));
            parents.add(sha.digest(hashes.get(Math.min(i + 1, hashes.size() - 1))));
        }
        return merkleRoot(sha, parents);
    }

    static long run(int scale) throws NoSuchAlgorithmException {
        MessageDigest sha = MessageDigest.getInstance("SHA-256");
        Random random = new Random(31);
        CRC32 journal = new CRC32();
        BigInteger signature = BigInteger.ONE;
        for (int block = 0; block < 80 * scale; block++) {
            List<byte[]> hashes = new ArrayList<>(List.of(signature.toByteArray()));
            for (int entry = 0; entry < 600; entry++) {
                BigInteger rate = BigInteger.valueOf(10_000 + random.nextInt(500));
                BigInteger balance = new BigInteger(160, random).multiply(rate.pow(12))
                        .divide(BigInteger.TEN.pow(48));
                byte[] text = (entry + ":" + balance).getBytes(StandardCharsets.UTF_8);
                journal.update(text);
                hashes.add(sha.digest(text));
            }
            BigInteger root = new BigInteger(1, merkleRoot(sha, hashes));
            signature = root.modPow(PRIVATE_KEY, MODULUS);
            if (!signature.modPow(PUBLIC_KEY, MODULUS).equals(root)) {
                throw new IllegalStateException("bad signature on block " + block);
            }
        }
        return signature.longValue() * 31 + journal.getValue();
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
