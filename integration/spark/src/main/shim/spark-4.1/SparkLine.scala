package org.apache.spark.sql.accel

/** The major and minor version of Spark that this jar is built for. Any 4.1.x release will do. */
private[accel] object SparkLine {
  val Name = "4.1"
}
