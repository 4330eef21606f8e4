package org.apache.spark.sql.accel

import java.nio.file.{Files, Path}

import scala.collection.compat._

import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.sql.internal.SQLConf

/** Generates `docs/settings.md`, and fails if that changed it. */
class SettingsPageSuite extends AnyFunSuite {
  private def table(perSession: Boolean): String = {
    val rows = for {
      entry <- AccelConf.all
      if entry.isPublic && new SQLConf().isModifiable(entry.key) == perSession
    } yield {
      val default = Option.when(entry.defaultValue.exists(_ != Nil))(entry.defaultValueString)
      s"| `${entry.key}` | ${entry.doc} | ${default.fold("")(value => s"`$value`")} |"
    }
    ("| Setting | Meaning | Default |" +: "|---|---|---|" +: rows).mkString("\n")
  }

  private def page =
    s"""<!-- Generated from AccelConf.scala by SettingsPageSuite. Do not edit. -->

# Settings

`spark.plugins=io.accel.spark.AccelPlugin` switches Accel on; see [Install](install.md). Any other
`${AccelConf.Prefix}*` key than these gets a warning that names the nearest one.

## Of a session

These may change at any time, and apply to the queries that are planned afterwards.
[Diagnosing](diagnosing.md) shows the modes, and the names of operators and functions, in use.

${table(perSession = true)}

## Of the application

${table(perSession = false)}

[Memory](memory.md) says how `spark.memory.offHeap.*` is used.

## Of the `accel` command

`accel help COMMAND` lists a command's flags. A flag such as `--log-level` can also be the variable
`ACCEL_LOG_LEVEL`, or the key `log-level` in the YAML, TOML or JSON file that `--config` names. Flags
rank above variables, and variables above the file.
"""

  test("the settings page is current") {
    val file = Path.of("../../docs/settings.md")
    if (Files.readString(file) != page) {
      Files.writeString(file, page)
      fail("docs/settings.md was out of date, and has been generated anew")
    }
  }
}
