package org.apache.spark.sql.accel.runtime

import org.apache.spark.SparkEnv
import org.apache.spark.sql.accel.testing.AccelSuite
import org.apache.spark.sql.catalyst.expressions.{BoundReference, Concat, Literal}
import org.apache.spark.sql.types.StringType

class CallSitesSuite extends AccelSuite {
  test("a large constant is not sent with each task, wherever it occurs") {
    val large = Literal("ab" * 500000)
    val sites = Vector(large, Concat(Seq(BoundReference(0, StringType, true), Literal("c"), large)))
    val sent = CallSites.of(spark.sparkContext, sites, Seq(large))
    val serializer = SparkEnv.get.closureSerializer.newInstance()
    val bytes = serializer.serialize(sent)
    assert(bytes.remaining < 20000)
    assert(serializer.deserialize[CallSites](bytes).toVector == sites)
  }
}
