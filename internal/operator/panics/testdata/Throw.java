import java.util.logging.Level;
import java.util.logging.Logger;

/** Throws in threads, logs a handled exception, and then throws in main. */
public class Throw {
    static int size(String spec) {
        return spec.length();
    }

    static void reconcile() {
        try {
            size(null);
        } catch (NullPointerException e) {
            throw new IllegalStateException("no size\nin the spec", e);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 2; i++) {
            Thread thread = new Thread(Throw::reconcile);
            thread.start();
            thread.join();
        }
        Logger log = Logger.getLogger("operator");
        log.log(Level.WARNING, "cannot reconcile", new NullPointerException());
        log.log(Level.SEVERE, "cannot connect", new java.io.IOException("refused"));
        Integer.parseInt("many");
    }
}
