import java.lang.reflect.Proxy;
import java.util.Arrays;

/** A proxy of the boot loader is in a package that has no location. */
public class BootPackages {
    public static void main(String[] args) {
        Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, all) -> null);
        var packages = Arrays.asList(Package.getPackages());
        System.out.println(packages.contains(null));
        System.out.println(packages.contains(String.class.getPackage()));
    }
}
