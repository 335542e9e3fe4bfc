import java.lang.invoke.*;
import java.nio.file.*;

/** A bootstrap method that links a site as the VM does: to the `link$` of a generated class. */
public class Relink {
    public static CallSite link(MethodHandles.Lookup host, String name, MethodType type, String file)
            throws Exception {
        var generated = host.defineHiddenClass(Files.readAllBytes(Path.of(file)), false,
                MethodHandles.Lookup.ClassOption.NESTMATE);
        for (var method : generated.lookupClass().getDeclaredMethods()) {
            if (method.getName().equals("link$")) {
                var target = generated.unreflect(method);
                target = MethodHandles.insertArguments(target, type.parameterCount(), (Object) null);
                return new ConstantCallSite(target.asType(type));
            }
        }
        throw new NoSuchMethodError("link$");
    }
}
