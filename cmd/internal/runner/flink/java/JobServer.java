package simjoin;

import java.io.OutputStream;
import java.io.PrintStream;
import org.apache.beam.runners.flink.FlinkJobServerDriver;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.options.PipelineOptionsFactory;

/**
 * Starts Beam's job server, prints its address, and exits when standard input closes, so that it
 * never outlives the command that started it, however that ends.
 */
public class JobServer {
  public static void main(String[] args) throws Exception {
    PrintStream parent = System.out;
    System.setOut(System.err);
    FileSystems.setDefaultPipelineOptions(PipelineOptionsFactory.create());
    parent.println(FlinkJobServerDriver.fromParams(args).start());
    System.in.transferTo(OutputStream.nullOutputStream());
    System.exit(0);
  }
}
