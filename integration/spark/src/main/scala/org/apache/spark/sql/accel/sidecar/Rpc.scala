package org.apache.spark.sql.accel.sidecar

import java.io.{ByteArrayInputStream, InputStream}
import java.net.UnixDomainSocketAddress
import java.nio.file.Path

import com.google.protobuf.{Message, Parser}
import io.accel.proto.{EngineMessage, HostMessage, PlanRequest, PlanResponse}
import io.grpc.{CallOptions, ClientCall, ManagedChannel, Metadata, MethodDescriptor, Status}
import io.grpc.MethodDescriptor.MethodType
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder
import io.grpc.netty.shaded.io.netty.channel.ChannelOption
import io.grpc.netty.shaded.io.netty.channel.nio.NioEventLoopGroup
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioDomainSocketChannel
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory

/**
 * The gRPC client of the service `accel.v1.Sidecar`, over a Unix socket. All callbacks run on its
 * single network thread, so they must not block.
 */
private[sidecar] final class Rpc(socket: Path) {
  private val thread = new NioEventLoopGroup(1, new DefaultThreadFactory("accel-rpc", true))

  private val channel: ManagedChannel = NettyChannelBuilder
    .forAddress(UnixDomainSocketAddress.of(socket))
    .channelType(classOf[NioDomainSocketChannel], classOf[UnixDomainSocketAddress])
    .eventLoopGroup(thread)
    // gRPC sets SO_KEEPALIVE by default, but a Unix socket has no such option.
    .withOption(ChannelOption.SO_KEEPALIVE, null)
    .overrideAuthority("accel")
    .usePlaintext()
    .directExecutor()
    .disableRetry()
    // Giving the flow-control window a fixed size also stops the pings with which gRPC would tune
    // it.
    .flowControlWindow(16 << 20)
    .maxInboundMessageSize(Int.MaxValue)
    .build()

  /** Starts a gRPC call. The caller must not send on it from two threads at once. */
  def start[In, Out](method: MethodDescriptor[In, Out])(
      receive: Out => Unit,
      closed: Status => Unit): ClientCall[In, Out] = {
    val call = channel.newCall(method, CallOptions.DEFAULT)
    val listener = new ClientCall.Listener[Out] {
      override def onMessage(message: Out): Unit = receive(message)
      override def onClose(status: Status, trailers: Metadata): Unit = closed(status)
    }
    call.start(listener, new Metadata)
    call.request(Int.MaxValue)
    call
  }

  /** Closes the channel, which cancels every open call. */
  def close(): Unit = {
    channel.shutdownNow()
    thread.shutdownGracefully()
  }
}

private[sidecar] object Rpc {
  val Plan: MethodDescriptor[PlanRequest, PlanResponse] =
    method("Plan", MethodType.UNARY, PlanRequest.parser, PlanResponse.parser)
  val Run: MethodDescriptor[HostMessage, EngineMessage] =
    method("Run", MethodType.BIDI_STREAMING, HostMessage.parser, EngineMessage.parser)
  val Attend: MethodDescriptor[HostMessage, EngineMessage] =
    method("Attend", MethodType.BIDI_STREAMING, HostMessage.parser, EngineMessage.parser)

  def describe(status: Status): String =
    (Option(status.getDescription) ++ Option(status.getCause).map(_.getMessage))
      .mkString(s"${status.getCode} ", ": ", "")
      .trim

  private def method[In <: Message, Out <: Message](
      name: String,
      kind: MethodType,
      in: Parser[In],
      out: Parser[Out]): MethodDescriptor[In, Out] =
    MethodDescriptor
      .newBuilder(marshaller(in), marshaller(out))
      .setFullMethodName(s"accel.v1.Sidecar/$name")
      .setType(kind)
      .build()

  private def marshaller[T <: Message](parser: Parser[T]) = new MethodDescriptor.Marshaller[T] {
    override def stream(message: T): InputStream = new ByteArrayInputStream(message.toByteArray)
    override def parse(stream: InputStream): T =
      parser.parseFrom(stream)
  }
}
