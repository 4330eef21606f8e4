package org.apache.spark.sql.accel.translate.functions

import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}

/** Hashes and checksums. */
private[functions] object HashFunctions extends FunctionTable {
  val entries: Seq[Entry[_]] = Seq(
    plain[Murmur3Hash]("hash"),
    plain[XxHash64]("xxhash64"),
    plain[Md5]("md5"),
    plain[Sha1]("sha1"),
    plain[Sha2]("sha2"),
    plain[Crc32]("crc32"))
}
