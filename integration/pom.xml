<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.accel</groupId>
  <artifactId>accel-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0.txt</url>
    </license>
  </licenses>

  <!--
    The Makefile drives this build, and adds the sidecars to its jars. Every run needs Substrait's protos:
    -Dsubstrait.protos="$(go list -m -f '{{.Dir}}' github.com/substrait-io/substrait)/proto"
  -->
  <modules>
    <module>spark/common</module>
    <module>spark</module>
  </modules>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.13.0</version>
          <configuration>
            <proc>none</proc>
            <debuglevel>source</debuglevel>
            <!-- Despite its name, this compiles only the stale files. -->
            <useIncrementalCompilation>false</useIncrementalCompilation>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
          <configuration>
            <skipTests>true</skipTests>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
          <configuration>
            <archive>
              <compress>false</compress>
              <addMavenDescriptor>false</addMavenDescriptor>
            </archive>
          </configuration>
        </plugin>
        <!-- The common module moves the libraries, and the plugin moves its references to them alike. -->
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <createDependencyReducedPom>false</createDependencyReducedPom>
            <outputFile>${project.build.directory}/shaded.jar</outputFile>
            <filters>
              <filter>
                <artifact>*:*</artifact>
                <excludes>
                  <exclude>META-INF/native/**</exclude>
                  <exclude>META-INF/native-image/**</exclude>
                  <exclude>META-INF/maven/**</exclude>
                  <exclude>META-INF/proguard/**</exclude>
                  <exclude>META-INF/versions/**</exclude>
                  <exclude>META-INF/INDEX.LIST</exclude>
                  <exclude>module-info.class</exclude>
                  <exclude>**/*.proto</exclude>
                </excludes>
              </filter>
            </filters>
            <relocations>
              <relocation>
                <pattern>io.grpc</pattern>
                <shadedPattern>io.accel.shaded.grpc</shadedPattern>
              </relocation>
              <relocation>
                <pattern>io.perfmark</pattern>
                <shadedPattern>io.accel.shaded.perfmark</shadedPattern>
              </relocation>
              <relocation>
                <pattern>io.substrait</pattern>
                <shadedPattern>io.accel.shaded.substrait</shadedPattern>
              </relocation>
              <relocation>
                <pattern>com.google</pattern>
                <shadedPattern>io.accel.shaded.google</shadedPattern>
                <!-- Arrow's FlatBuffers come with Spark. -->
                <excludes>
                  <exclude>com.google.flatbuffers.**</exclude>
                </excludes>
              </relocation>
              <relocation>
                <pattern>org.objectweb.asm</pattern>
                <shadedPattern>io.accel.shaded.asm</shadedPattern>
              </relocation>
              <relocation>
                <pattern>scala.collection.compat</pattern>
                <shadedPattern>io.accel.shaded.scala.collection.compat</shadedPattern>
              </relocation>
            </relocations>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
