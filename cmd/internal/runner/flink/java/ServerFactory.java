package org.apache.beam.sdk.fn.server;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.beam.model.pipeline.v1.Endpoints.ApiServiceDescriptor;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.BindableService;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.Server;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.ServerInterceptors;
import org.apache.beam.vendor.grpc.v1p69p0.io.grpc.netty.NettyServerBuilder;

/**
 * Stands in for Beam's class of this name, which listens on every interface whatever host it is
 * given. The job service has no authentication and runs any command that a job names, so this one
 * listens on loopback only. Workers are told "localhost" by both.
 */
public class ServerFactory {
  /** Spells the address that a worker is given. */
  public interface UrlFactory {
    String createUrl(String host, int port);

    static UrlFactory createDefault() {
      return (host, port) -> host + ":" + port;
    }
  }

  private UrlFactory urls = UrlFactory.createDefault();
  private Supplier<Integer> ports = () -> 0;

  public static ServerFactory createDefault() {
    return new ServerFactory();
  }

  public static ServerFactory createWithPortSupplier(Supplier<Integer> ports) {
    return createWithUrlFactoryAndPortSupplier(UrlFactory.createDefault(), ports);
  }

  public static ServerFactory createWithUrlFactoryAndPortSupplier(
      UrlFactory urls, Supplier<Integer> ports) {
    ServerFactory factory = new ServerFactory();
    factory.urls = urls;
    factory.ports = ports;
    return factory;
  }

  public Server allocateAddressAndCreate(
      List<BindableService> services, ApiServiceDescriptor.Builder address) throws IOException {
    Server server = listen(services, ports.get());
    address.setUrl(urls.createUrl("localhost", server.getPort()));
    return server;
  }

  public Server create(List<BindableService> services, ApiServiceDescriptor address)
      throws IOException {
    return listen(services, URI.create("//" + address.getUrl()).getPort());
  }

  private static Server listen(List<BindableService> services, int port) throws IOException {
    NettyServerBuilder server =
        NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
            .maxInboundMessageSize(Integer.MAX_VALUE)
            .permitKeepAliveTime(20, TimeUnit.SECONDS);
    for (BindableService service : services) {
      server.addService(
          ServerInterceptors.intercept(service, GrpcContextHeaderAccessorProvider.interceptor()));
    }
    return server.build().start();
  }
}
