package org.apache.spark.sql.accel.table.delta

import org.apache.spark.sql.accel.translate.Translated
import org.apache.spark.sql.delta.actions.Protocol

/** The features of Delta's protocol that Accel follows, or that leave data files as they are. */
private object TableFeatures {

  /** A column of a type that the engine lacks, such as a collated string, falls back for its type. */
  private val Readable = words("""
    catalogManaged catalogOwned-preview columnMapping deletionVectors timestampNtz typeWidening
    typeWidening-preview v2Checkpoint vacuumProtocolCheck variantShredding variantShredding-preview
    variantType variantType-preview""")

  private val Writable = Readable ++ words("""
    allowColumnDefaults appendOnly changeDataFeed checkConstraints checkpointProtection clustering
    coordinatedCommits-preview domainMetadata generatedColumns identityColumns inCommitTimestamp
    invariants materializePartitionColumns rowTracking""")

  def checkRead(protocol: Protocol): Translated[Unit] = check(
    protocol.readerFeatureNames -- Readable)

  def checkWrite(protocol: Protocol): Translated[Unit] =
    check(protocol.writerFeatureNames -- Writable)

  private def check(unknown: Set[String]) =
    unknown.headOption.map(name => s"the Delta table feature $name is not supported").toLeft(())

  private def words(text: String) = text.trim.split("\\s+").toSet
}
