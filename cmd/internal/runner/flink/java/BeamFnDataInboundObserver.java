package org.apache.beam.sdk.fn.data;

import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.stream.Collectors;
import org.apache.beam.model.fnexecution.v1.BeamFnApi.Elements;
import org.apache.beam.sdk.fn.CancellableQueue;

/**
 * Stands in for Beam's class of this name, which takes in what a worker emits. Beam's queues 100
 * messages and reads none until the bundle has ended, so a Go worker that emits more than about 400
 * MB in one bundle waits for ever. This one hands output to Flink as it arrives, on its own thread.
 */
public class BeamFnDataInboundObserver implements CloseableFnDataReceiver<Elements> {
  // Enough to overlap receiving with sorting. A message is about 4 MB.
  private final CancellableQueue<Elements.Data> messages = new CancellableQueue<>(4);
  private final Map<String, DataEndpoint<?>> unfinished;
  private final Thread reader = new Thread(this::read, "bundle-output");
  private volatile Throwable failure;

  public static BeamFnDataInboundObserver forConsumers(
      List<DataEndpoint<?>> outputs, List<TimerEndpoint<?>> timers) {
    if (!timers.isEmpty()) {
      throw new UnsupportedOperationException("simjoin's job server does not support timers");
    }
    return new BeamFnDataInboundObserver(outputs);
  }

  private BeamFnDataInboundObserver(List<DataEndpoint<?>> outputs) {
    unfinished = outputs.stream().collect(Collectors.toMap(DataEndpoint::getTransformId, o -> o));
    reader.setDaemon(true);
    reader.start();
  }

  @Override
  public void accept(Elements elements) throws Exception {
    try {
      for (Elements.Data data : elements.getDataList()) {
        messages.put(data);
      }
    } catch (CancellationException stopped) {
      // Throwing would break the connection, which other bundles share.
    }
  }

  private void read() {
    try {
      while (!unfinished.isEmpty()) {
        Elements.Data data = messages.take();
        deliver(unfinished.get(data.getTransformId()), data.getData().newInput());
        if (data.getIsLast()) {
          unfinished.remove(data.getTransformId());
        }
      }
    } catch (Throwable t) {
      failure = t;
    } finally {
      messages.cancel(new CancellationException());
    }
  }

  private static <T> void deliver(DataEndpoint<T> output, InputStream encoded) throws Exception {
    while (encoded.available() > 0) {
      output.getReceiver().accept(output.getCoder().decode(encoded));
    }
  }

  /** Returns once every output has ended and all of it has been delivered. */
  public void awaitCompletion() throws Exception {
    reader.join();
    if (failure != null) {
      throw new Exception("cannot pass on a worker's output", failure);
    }
  }

  @Override
  public void flush() {}

  /** Waits for the reader, since Flink frees the buffers that it writes to next. */
  @Override
  public void close() throws InterruptedException {
    messages.cancel(new CancellationException());
    reader.interrupt();
    reader.join();
  }
}
