// Runs the library methods that have kernels until they are compiled. Every round must give what
// the first did, whichever tier it ran in. The argument is the least time to go on for, in seconds.
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class HotIntrinsics {
    interface Family {
        long run(Random random) throws Exception;
    }

    static byte[] bytes(Random random, int size) {
        byte[] bytes = new byte[size];
        random.nextBytes(bytes);
        return bytes;
    }

    static long strings(Random random) {
        long sum = 0;
        for (int size = 0; size < 80; size++) {
            char[] chars = new char[size];
            for (int i = 0; i < size; i++) chars[i] = (char) ('a' + random.nextInt(3));
            String plain = new String(chars);
            if (size > 0) chars[random.nextInt(size)] = "a\u00e9\u20ac".charAt(size % 3);
            String other = new String(chars), word = plain.substring(size * 3 / 4);
            sum = sum * 31 + plain.hashCode() + other.hashCode() + (plain.equals(other) ? 1 : 0);
            sum = sum * 31 + plain.compareTo(other) + plain.compareTo(word);
            sum = sum * 31 + new StringBuilder(plain).compareTo(new StringBuilder(other));
            sum = sum * 31 + other.indexOf(word) + plain.indexOf("abc", size / 3);
            sum = sum * 31 + Arrays.hashCode(plain.toCharArray()) + (plain + '\u20ac').hashCode();
            sum = sum * 31 + (other + '\u20ac').substring(0, size).hashCode();
            for (var charset : List.of(StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1)) {
                byte[] encoded = other.getBytes(charset);
                sum = sum * 31 + Arrays.hashCode(encoded) + new String(encoded, charset).length();
                sum = sum * 31 + charset.encode(CharBuffer.wrap(chars)).hashCode();
            }
        }
        return sum;
    }

    static long arrays(Random random) {
        long sum = 0;
        ByteBuffer direct = ByteBuffer.allocateDirect(80);
        for (int size = 1; size < 80; size++) {
            byte[] data = bytes(random, size * 4);
            int[] ints = new int[size];
            short[] shorts = new short[size];
            ByteBuffer.wrap(data).asIntBuffer().get(ints);
            ByteBuffer.wrap(data).asShortBuffer().get(shorts);
            int[] changed = ints.clone();
            changed[random.nextInt(size)] ^= size % 4 << 20;
            sum = sum * 31 + Arrays.hashCode(ints) + Arrays.hashCode(shorts);
            sum = sum * 31 + Arrays.mismatch(ints, changed);
            direct.clear().put(data, 0, size).flip();
            data[random.nextInt(size * 2)]++;
            sum = sum * 31 + direct.mismatch(ByteBuffer.wrap(data));
        }
        return sum;
    }

    static long bigIntegers(Random random) {
        long sum = 0;
        for (int bits = 40; bits < 1000; bits += 93) {
            BigInteger x = new BigInteger(bits, random), y = new BigInteger(1100 - bits, random);
            sum = sum * 31 + x.multiply(y).hashCode() + y.multiply(y).hashCode();
            sum = sum * 31 + y.modPow(BigInteger.valueOf(1234567), x.setBit(0)).hashCode();
        }
        return sum;
    }

    static long digests(Random random) throws Exception {
        long sum = 0;
        MessageDigest sha = MessageDigest.getInstance("SHA-256");
        for (int size = 0; size < 400; size += 13) {
            byte[] data = bytes(random, size + 3);
            for (Checksum checksum : List.of(new CRC32(), new CRC32C())) {
                checksum.update(data, 3, size);
                checksum.update(data);
                sum = sum * 31 + checksum.getValue();
            }
            sha.update(data, 3, size);
            sum = sum * 31 + Arrays.hashCode(sha.digest());
        }
        return sum;
    }

    static long ciphers(Random random) throws Exception {
        long sum = 0;
        Cipher ecb = Cipher.getInstance("AES/ECB/NoPadding");
        Cipher gcm = Cipher.getInstance("AES/GCM/NoPadding");
        for (int keySize = 16; keySize <= 32; keySize += 8) {
            SecretKeySpec key = new SecretKeySpec(bytes(random, keySize), "AES");
            byte[] data = bytes(random, 1024);
            ecb.init(Cipher.DECRYPT_MODE, key);
            gcm.init(Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, bytes(random, 12)));
            sum = sum * 31 + Arrays.hashCode(ecb.doFinal(data));
            sum = sum * 31 + Arrays.hashCode(gcm.doFinal(data, 5, 1000));
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        List<Family> families = List.of(HotIntrinsics::strings, HotIntrinsics::arrays,
                HotIntrinsics::bigIntegers, HotIntrinsics::digests, HotIntrinsics::ciphers);
        long nanos = (args.length > 0 ? Long.parseLong(args[0]) : 10) * 1_000_000_000;
        for (Family family : families) {
            long first = family.run(new Random(5));
            long end = System.nanoTime() + nanos / families.size();
            for (int round = 1; round < 300 || System.nanoTime() < end; round++) {
                if (family.run(new Random(5)) != first) {
                    throw new IllegalStateException("round " + round + " differs");
                }
            }
            System.out.println(first);
        }
    }
}
