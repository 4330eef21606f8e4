<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.accel</groupId>
    <artifactId>accel-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>
  <artifactId>accel-common</artifactId>
  <description>What is the same for every Spark: the generated protobuf classes and the Java libraries.</description>

  <properties>
    <asm.version>9.8</asm.version>
    <grpc.version>1.76.0</grpc.version>
    <protobuf.version>4.33.5</protobuf.version>
  </properties>

  <dependencies>
    <!-- gRPC brings its own Netty, so that Spark's may be of any version. -->
    <dependency>
      <groupId>io.grpc</groupId>
      <artifactId>grpc-netty-shaded</artifactId>
      <version>${grpc.version}</version>
    </dependency>
    <dependency>
      <groupId>com.google.protobuf</groupId>
      <artifactId>protobuf-java</artifactId>
      <version>${protobuf.version}</version>
    </dependency>
    <dependency>
      <groupId>com.google.guava</groupId>
      <artifactId>guava</artifactId>
      <version>33.4.8-android</version>
    </dependency>
    <dependency>
      <groupId>org.ow2.asm</groupId>
      <artifactId>asm</artifactId>
      <version>${asm.version}</version>
    </dependency>
    <dependency>
      <groupId>org.ow2.asm</groupId>
      <artifactId>asm-tree</artifactId>
      <version>${asm.version}</version>
    </dependency>
  </dependencies>

  <build>
    <extensions>
      <extension>
        <groupId>kr.motd.maven</groupId>
        <artifactId>os-maven-plugin</artifactId>
        <version>1.7.1</version>
      </extension>
    </extensions>
    <plugins>
      <plugin>
        <groupId>org.xolstice.maven.plugins</groupId>
        <artifactId>protobuf-maven-plugin</artifactId>
        <version>0.6.1</version>
        <configuration>
          <protocArtifact>com.google.protobuf:protoc:${protobuf.version}:exe:${os.detected.classifier}</protocArtifact>
          <attachProtoSources>false</attachProtoSources>
          <checkStaleness>true</checkStaleness>
        </configuration>
        <executions>
          <execution>
            <id>substrait</id>
            <goals>
              <goal>compile</goal>
            </goals>
            <configuration>
              <protoSourceRoot>${substrait.protos}</protoSourceRoot>
              <outputDirectory>${project.build.directory}/generated-sources/substrait</outputDirectory>
            </configuration>
          </execution>
          <execution>
            <id>accel</id>
            <goals>
              <goal>compile</goal>
            </goals>
            <configuration>
              <protoSourceRoot>${project.basedir}/../../../proto</protoSourceRoot>
              <additionalProtoPathElements>
                <element>${substrait.protos}</element>
              </additionalProtoPathElements>
              <outputDirectory>${project.build.directory}/generated-sources/accel</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!--
        Left to the package phase, the jar would replace the folder of classes on the plugin's class path in
        some builds and not in others, and each change would recompile the plugin.
      -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <id>default-jar</id>
            <phase>process-classes</phase>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Writes target/shaded.jar. This is a profile so that the build of each Spark's plugin does not repeat it. -->
    <profile>
      <id>libraries</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-shade-plugin</artifactId>
            <configuration>
              <artifactSet>
                <includes>
                  <include>io.grpc:*</include>
                  <include>io.perfmark:*</include>
                  <include>com.google.protobuf:*</include>
                  <include>com.google.guava:guava</include>
                  <include>com.google.guava:failureaccess</include>
                  <include>org.ow2.asm:*</include>
                </includes>
              </artifactSet>
              <transformers>
                <transformer implementation="org.apache.maven.plugins.shade.resource.ServicesResourceTransformer"/>
              </transformers>
            </configuration>
            <executions>
              <execution>
                <goals>
                  <goal>shade</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
