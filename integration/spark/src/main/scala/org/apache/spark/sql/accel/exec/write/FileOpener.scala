package org.apache.spark.sql.accel.exec.write

import java.io.OutputStream

import org.apache.hadoop.fs.Path
import org.apache.hadoop.io.compress.BlockCompressorStream
import org.apache.hadoop.mapreduce.TaskAttemptContext
import org.apache.parquet.hadoop.ParquetOutputFormat
import org.apache.parquet.hadoop.util.HadoopOutputFile

import org.apache.spark.sql.execution.datasources.CodecStreams

/** Creates a file in the same way as Spark's writer of its format. */
private[accel] sealed trait FileOpener extends Serializable {
  def create(path: Path, context: TaskAttemptContext): OutputStream
}

private[accel] object FileOpener {
  object Parquet extends FileOpener {
    override def create(path: Path, context: TaskAttemptContext): OutputStream = {
      val conf = context.getConfiguration
      HadoopOutputFile.fromPath(path, conf).create(ParquetOutputFormat.getLongBlockSize(conf))
    }
  }

  /** Hadoop's codec compresses the file, if the job asks for that. */
  final class Text(header: Array[Byte]) extends FileOpener {
    override def create(path: Path, context: TaskAttemptContext): OutputStream = {
      val file = new Sliced(CodecStreams.createOutputStream(context, path))
      file.write(header)
      file
    }
  }

  /**
   * Writes in slices of the size that Spark's writers use. Hadoop's Snappy and LZ4 streams store a
   * larger write in another layout, which not every reader knows.
   */
  private final class Sliced(out: OutputStream) extends OutputStream {
    private val step = if (out.isInstanceOf[BlockCompressorStream]) 8192 else Int.MaxValue

    override def write(byte: Int): Unit = out.write(byte)
    override def close(): Unit = out.close()

    override def write(bytes: Array[Byte], offset: Int, length: Int): Unit =
      for (done <- 0 until length by step) out.write(bytes, offset + done, step.min(length - done))
  }
}
