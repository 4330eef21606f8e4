package org.apache.spark.sql.accel.scan

import org.apache.spark.sql.accel.testing.SparkVersion
import org.apache.spark.sql.types._

/** Files whose schema is not the one that is asked for. */
class SchemaSuite extends ScanSuite {
  private val Mismatch = "PARQUET_COLUMN_DATA_TYPE_MISMATCH"
  private val RowReader = "spark.sql.parquet.enableVectorizedReader" -> "false"

  private lazy val path = table(
    "stored",
    rows(
      20,
      "int(id) AS Small",
      "float(id / 3) AS ratio",
      "date_from_unix_date(int(id)) AS day",
      "CAST(id / 7 AS DECIMAL(9, 2)) AS price",
      "if(id % 3 = 0, NULL, named_struct('A', array(int(id)), 'b', 'x')) AS pair",
      "array(named_struct('a', int(id)), NULL) AS pairs",
      "map(int(id), if(id % 2 = 0, NULL, named_struct('a', 1))) AS byKey"
    )
  )

  private def readAs(schema: String) = spark.read.schema(schema).parquet(path)

  test("types widen as far as Spark lets them") {
    checkDecodedIf(SparkVersion.since("4.0"))(
      readAs("""Small BIGINT, ratio DOUBLE, day TIMESTAMP_NTZ, price DECIMAL(30, 5),
        pair STRUCT<A: ARRAY<DOUBLE>>, pairs ARRAY<STRUCT<a: DECIMAL(12, 2)>>""")
        .where("Small > 4 AND price < 2"))
    checkUnreadable(Mismatch)(readAs("price DECIMAL(9, 3)"))
    checkUnreadable(Mismatch)(readAs("Small STRING"))
  }

  test("a column that widens in one way alone, with each of Spark's readers") {
    val wider = Seq(
      "Small BIGINT",
      "Small DOUBLE",
      "Small DECIMAL(10, 0)",
      "ratio DOUBLE",
      "day TIMESTAMP_NTZ",
      "price DECIMAL(10, 2)",
      "price DECIMAL(10, 3)")
    for (schema <- wider) withClue(schema) {
      checkDecodedIf(SparkVersion.since("4.0"))(readAs(schema))
      withConf(RowReader)(checkSameOutcome(readAs(schema)))
    }
    withConf(RowReader)(checkDecoded(spark.read.parquet(path)))
    val narrow = table("narrow", rows(5, "CAST(id AS DECIMAL(4, 1)) AS d"))
    checkDecoded(spark.read.schema("d DECIMAL(9, 1)").parquet(narrow))
  }

  test("timestamps with a zone, read as timestamps without one") {
    for (stored <- Seq("INT96", "TIMESTAMP_MICROS")) {
      val files = withConf("spark.sql.parquet.outputTimestampType" -> stored) {
        table("instants", rows(5, "timestamp_seconds(id) AS at"))
      }
      def query = spark.read.schema("at TIMESTAMP_NTZ").parquet(files)
      checkDecodedIf(SparkVersion.since("4.0"))(query)
    }
  }

  test("missing fields are null, and so may be a struct that has no others") {
    checkDecoded(readAs("gone ARRAY<INT>, pair STRUCT<b: STRING, c: INT>"))
    for (schema <- Seq(
        "pair STRUCT<c: INT>",
        "pairs ARRAY<STRUCT<c: INT>>",
        "byKey MAP<INT, STRUCT<c: STRING>>")) {
      checkDecodedIf(SparkVersion.since("4.1"))(readAs(schema))
      withConf("spark.sql.legacy.parquet.returnNullStructIfAllFieldsMissing" -> "true") {
        assert(total(checkNative(readAs(schema)), "hostSplits") == 1)
      }
    }
  }

  test("letter case matters only when it is set to") {
    def query = readAs("SMALL INT, PAIR STRUCT<a: ARRAY<INT>, B: STRING>")
    assert(total(checkDecoded(query.where("SMALL = 4")), "scannedRows") == 20)
    val twins = withConf("spark.sql.caseSensitive" -> "true") {
      checkDecoded(query)
      table("twins", rows(3, "id AS twin", "-id AS TWIN"))
    }
    checkUnreadable("NO_HINT")(spark.read.schema("twin BIGINT").parquet(twins))
  }

  test("columns that were added later have their defaults in older files") {
    onSpark {
      sql("CREATE TABLE grown USING parquet AS SELECT 1 AS id")
      sql(
        "ALTER TABLE grown ADD COLUMNS (kind STRING DEFAULT 'old', sizes ARRAY<INT> DEFAULT array(1))")
      sql("INSERT INTO grown VALUES (2, NULL, NULL), (3, 'new', array())")
    }
    def query = sql("SELECT * FROM grown WHERE kind = 'old' OR id = 2")
    try {
      checkDecoded(query)
      assert(withConf(RowReader)(checkAnswer(query)).reasons.exists(_.contains("default value")))
    } finally sql("DROP TABLE grown")
  }

  test("field ids outrank names") {
    def id(n: Int) = new MetadataBuilder().putLong("parquet.field.id", n).build()
    val plain = rows(5, "id", "-id AS negative")
    val numbered = plain.select(plain("id").as("a", id(1)), plain("negative").as("b", id(2)))
    val renamed = new StructType()
      .add("a", LongType, nullable = true, id(2))
      .add("z", LongType, nullable = true, id(1))
      .add("b", LongType, nullable = true, id(3))
    val withIds = table("numbered", numbered)
    withConf("spark.sql.parquet.fieldId.read.enabled" -> "true") {
      checkDecodedIf(SparkVersion.since("4.1"))(spark.read.schema(renamed).parquet(withIds))
      checkUnreadable("NO_HINT")(spark.read.schema(renamed).parquet(path))
      withConf("spark.sql.parquet.fieldId.read.ignoreMissing" -> "true") {
        checkNative(spark.read.schema(renamed).parquet(path))
      }
    }
  }

  test("under field ids, a column may take the former name of one of another type") {
    def id(n: Int) = new MetadataBuilder().putLong("parquet.field.id", n).build()
    val plain = rows(5, "id", "string(id) AS text")
    val files =
      table("retyped", plain.select(plain("id").as("a", id(1)), plain("text").as("b", id(2))))
    val renamed = new StructType()
      .add("z", LongType, nullable = true, id(1))
      .add("a", StringType, nullable = true, id(2))
    withConf("spark.sql.parquet.fieldId.read.enabled" -> "true") {
      checkSameOutcome(spark.read.schema(renamed).parquet(files))
    }
  }

  test("under field ids, a renamed column that widens, and one that is wanted twice") {
    def id(n: Int) = new MetadataBuilder().putLong("parquet.field.id", n).build()
    val plain = rows(5, "int(id) AS a")
    val files = table("once", plain.select(plain("a").as("a", id(1))))
    def read(schema: StructType) = spark.read.schema(schema).parquet(files)
    def numbered(name: String, dataType: DataType) =
      new StructType().add(name, dataType, nullable = true, id(1))
    val z = numbered("z", IntegerType)
    withConf("spark.sql.parquet.fieldId.read.enabled" -> "true") {
      checkDecoded(read(numbered("a", IntegerType)))
      checkDecodedIf(SparkVersion.since("4.1"))(read(numbered("z", LongType)))
      checkSameOutcome(read(z.add("a", IntegerType)))
      checkSameOutcome(read(z.add(numbered("y", IntegerType).head)))
    }
  }

  test("names match by Java's rules of case") {
    val greek = table("greek", rows(3, "id AS `ΑΣ`", "-id AS `ΣΑ`", "id AS `É`"))
    for (name <- Seq("ασ", "ας", "σα", "ςα")) {
      checkNative(spark.read.schema(s"`$name` BIGINT").parquet(greek))
    }
    checkDecoded(spark.read.schema("`ΑΣ` BIGINT, `é` BIGINT, `ΒΣ` BIGINT").parquet(greek))
  }

  test("a stored column with the name under which Spark asks for row numbers") {
    val name = "_tmp_metadata_row_index"
    val files = table("clash", rows(300, "id", s"if(id % 3 = 0, NULL, 70 + id % 2) AS $name"))
    checkAnswer(spark.table("clash"))
    checkAnswer(spark.table("clash").where(s"$name = 71"))
    def withoutIt = spark.read.schema("id BIGINT").parquet(files)
    checkDecoded(withoutIt)
    checkSameOutcome(withoutIt.select("id", "_metadata.row_index"))
  }

  test("the legacy layout of lists, maps and decimals") {
    val stored = spark.read.parquet(path)
    withConf("spark.sql.parquet.writeLegacyFormat" -> "true")(table("legacy", stored))
    checkDecoded(spark.table("legacy"))
  }

  test("a setting that the engine's reader lacks keeps the scan with Spark") {
    for (setting <- Seq(
        "spark.sql.parquet.filterPushdown" -> "false",
        "spark.sql.parquet.filterPushdown.decimal" -> "false",
        "parquet.filter.columnindex.enabled" -> "false",
        "spark.sql.parquet.recordLevelFilter.enabled" -> "true",
        "spark.sql.parquet.pushdown.inFilterThreshold" -> "0",
        "parquet.page.verify-checksum.enabled" -> "true"
      )) withConf(setting) {
      val plan = checkAnswer(readAs("pair STRUCT<c: INT>"))
      assert(plan.reasons.exists(_.contains(setting._1)), plan)
    }
  }
}
