package io.accel.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.slf4j.LoggerFactory;

/**
 * Switches Accel on: {@code spark.plugins=io.accel.spark.AccelPlugin}.
 *
 * <p>This package is compiled for Java 8 and uses no Scala, so that it loads on any Spark. It loads
 * the rest of Accel only if the jar fits the JVM, the Scala and the Spark that are running.
 */
public final class AccelPlugin implements SparkPlugin {
  @Override
  public DriverPlugin driverPlugin() {
    return load("AccelDriverPlugin", DriverPlugin.class, UnfitDriver::new);
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return load("AccelExecutorPlugin", ExecutorPlugin.class, UnfitExecutor::new);
  }

  private static <T> T load(String name, Class<T> type, Function<String, T> unfit) {
    try {
      String mismatch = Platform.running().whyNot(Platform.ofJar());
      if (mismatch != null) return unfit.apply(mismatch);
      if (AccelPlugin.class.getResource("/" + Platform.LIBRARIES) == null) {
        return unfit.apply("this jar is from the Python package, and accel-common.jar is missing");
      }
      Class<?> plugin = Class.forName("org.apache.spark.sql.accel." + name);
      return type.cast(plugin.getConstructor().newInstance());
    } catch (IOException | ReflectiveOperationException | LinkageError e) {
      return unfit.apply("it cannot be loaded on this build of Spark: " + e);
    }
  }

  /** Leaves the application as it is, and says why. */
  private static final class UnfitDriver implements DriverPlugin {
    private final String reason;

    UnfitDriver(String reason) {
      this.reason = "Accel is off because " + reason;
    }

    @Override
    public Map<String, String> init(SparkContext sc, PluginContext context) {
      String mode = context.conf().get("spark.accel.mode", "").trim().toLowerCase(Locale.ROOT);
      if (mode.equals("strict")) {
        throw new IllegalStateException("spark.accel.mode is strict, and " + reason);
      }
      LoggerFactory.getLogger(AccelPlugin.class).warn("{}. Queries run on plain Spark.", reason);
      return Collections.emptyMap();
    }
  }

  /** If Accel runs on the driver, tells it to plan no more native queries. */
  private static final class UnfitExecutor implements ExecutorPlugin {
    private final String reason;

    UnfitExecutor(String reason) {
      this.reason = reason;
    }

    @Override
    public void init(PluginContext context, Map<String, String> fromDriver) {
      if (fromDriver.isEmpty()) return;
      try {
        context.send("on executor " + context.executorID() + " " + reason);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
