# Needs Go, a JDK (17), Maven and Python (3.11 or later), and for the tests a C compiler.
# Everything else lands in .venv/ and build/.

.DELETE_ON_ERROR:
.NOTPARALLEL:
.PHONY: dist wheel wheel-files demo bench venv pysparks clean format \
	test test-go test-race test-spark test-one test-python test-release test-tables test-other-releases test-other-lists \
	lint lint-generated lint-go lint-spark lint-python

PYTHON ?= python3
# For each line of Spark, the release that is tested by default. It is the one in integration/spark/pom.xml.
RELEASES := 3.5.10 4.0.5 4.1.2 4.2.1 4.3.0
LINES := $(basename $(RELEASES))
# The release in .venv. Each other one is installed in PYSPARKS/VERSION, unless that folder exists.
VENV_RELEASE := 4.1.2
PYSPARKS := build/pyspark
OTHER_RELEASES := $(filter-out $(VENV_RELEASE),$(RELEASES))
# The Spark of demo, bench and the tests. Give a line, as in SPARK=3.5, or a release, as in PYSPARK=3.5.0.
SPARK := $(basename $(or $(PYSPARK),$(VENV_RELEASE)))
PYSPARK := $(filter $(SPARK).%,$(RELEASES))
$(if $(filter $(SPARK),$(LINES)),,$(error Spark $(SPARK) is not one of $(LINES)))
GOLANGCI_VERSION := v2.12.2
# More flags of go build, for the sidecars of other platforms than this one.
CROSS_FLAGS :=

# Each of these files says that one group of pyproject.toml is installed. The group dev includes bench.
BENCH_VENV := .venv/.bench
VENV := .venv/.dev
GOLANGCI := build/bin/golangci-lint
jar-name = accel-spark-$1_$(if $(filter 3.%,$1),2.12,2.13).jar
JAR_NAMES := $(foreach line,$(LINES),$(call jar-name,$(line)))
# The wheel has a thin jar for each Spark, and the libraries and sidecars once, in the common jar.
# A jar in dist/ is a thin jar and the common jar in one.
LIBRARIES := build/libraries.jar
COMMON_JAR := build/thin/accel-common.jar
THIN_JARS := $(JAR_NAMES:%=build/thin/%)
JARS := $(JAR_NAMES:%=dist/%)
JAR := dist/$(call jar-name,$(SPARK))
# The jar of demo and bench. It needs only this platform's sidecar, so it is not for shipping.
LOCAL_JAR := build/local/$(call jar-name,$(SPARK))
WHEEL := dist/accel_spark-0.1.0-py3-none-any.whl
UNPACKED_WHEEL := build/wheel
HOST := $(shell go env GOHOSTOS)-$(shell go env GOHOSTARCH)
PLATFORMS := $(sort linux-amd64 linux-arm64 $(HOST))
SIDECARS := $(PLATFORMS:%=build/sidecar/%/accel)
HOST_SIDECAR := build/sidecar/$(HOST)/accel
TEST_DATA := build/data/tpch-0.1
PIP := .venv/bin/python -m pip --quiet --disable-pip-version-check

# Ahead on the path, this PySpark hides the one in .venv.
PYSPARK_DIR := $(addprefix $(PYSPARKS)/,$(filter-out $(VENV_RELEASE),$(PYSPARK)))
PYSPARK_PATH := $(addsuffix :,$(abspath $(PYSPARK_DIR)))
WITH_PYSPARK := PYTHONPATH=$(PYSPARK_PATH)integration .venv/bin/python
BENCH := ACCEL_BENCH_JAR=$(CURDIR)/$(LOCAL_JAR) $(WITH_PYSPARK) -m bench
WITH_SPARK_HOME := export SPARK_HOME="$$($(WITH_PYSPARK) -c 'import pyspark; print(pyspark.__path__[0])')" &&

# The same for builds, tests and the linter, so that each package is compiled once.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false

# A short-lived JVM ends sooner without the optimising compiler.
QUICK_JVM := JAVA_TOOL_OPTIONS='-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m'

MVN := scripts/mvn
EXTEND_JAR := $(PYTHON) integration/spark/extend_jar.py

# Folders are listed too, so that removing a file rebuilds.
GO_FOLDERS := $(filter-out build/ deploy/ dist/ docs/ integration/ scripts/,$(wildcard */)) integration/conformance/
GO_SOURCES := go.mod go.sum \
	$(shell find $(GO_FOLDERS) \( -name testdata -o -name cases \) -prune -o ! -name '*_test.go' -print)
COMMON_SOURCES := go.mod integration/pom.xml integration/spark/common/pom.xml $(shell find proto/accel)
PLUGIN_SOURCES := $(COMMON_SOURCES) integration/spark/pom.xml $(shell find integration/spark/src/main)

dist: dist/accel $(JARS)

dist/accel: $(GO_SOURCES)
	go build -o $@ ./cmd/accel
	@touch $@

$(SIDECARS): build/sidecar/%/accel: $(GO_SOURCES)
	@echo '==> Compiling the engine for $*. The first time, this takes about three minutes.'
	@GOOS=$(subst -, GOARCH=,$*) go build $(if $(filter $(HOST),$*),,$(CROSS_FLAGS)) -o $@ ./cmd/accel
	@touch $@

$(LIBRARIES): $(COMMON_SOURCES)
	@echo '==> Building the libraries that the plugin uses with every Spark.'
	@$(MVN) -q -pl spark/common -Plibraries package
	@mkdir -p $(@D)
	@cp integration/spark/common/target/shaded.jar $@

$(THIN_JARS): line = $(firstword $(subst _, ,$*))
$(THIN_JARS): build/thin/accel-spark-%.jar: $(PLUGIN_SOURCES)
	@echo '==> Building the plugin for Spark $(line). The first time, this takes about two minutes.'
	@$(MVN) -q -Pspark-$(line) package -DskipTests
	@mkdir -p $(@D)
	@cp integration/spark/target/spark-$(line)/shaded.jar $@

$(COMMON_JAR): $(LIBRARIES) $(SIDECARS)
	@$(EXTEND_JAR) $@ $^

$(JARS): dist/%: $(COMMON_JAR) build/thin/%
	@$(EXTEND_JAR) $@ $^

$(LOCAL_JAR): build/local/%: $(LIBRARIES) $(HOST_SIDECAR) build/thin/%
	@$(EXTEND_JAR) $@ $^

wheel: $(WHEEL)

# The wheel's build hook makes this target.
wheel-files: $(COMMON_JAR) $(THIN_JARS)

$(WHEEL): $(COMMON_JAR) $(THIN_JARS) $(VENV) $(wildcard integration/python/*.py integration/python/accel_spark/*.py)
	$(PIP) wheel --no-deps --no-build-isolation --wheel-dir dist .
	@touch $@

$(UNPACKED_WHEEL): $(WHEEL)
	rm -rf $@
	$(PYTHON) -m zipfile --extract $< $@
	chmod +x $@/accel_spark/bin/*/accel

venv: $(VENV)

$(BENCH_VENV): pyproject.toml
	@echo '==> Installing PySpark and the data generator into .venv.'
	@$(PYTHON) -m venv .venv
	@$(PIP) install 'pip>=25.1'
	@$(PIP) install --no-compile --group bench
	@touch $@

$(VENV): $(BENCH_VENV)
	@echo '==> Installing the test tools and linters into .venv.'
	@$(PIP) install --no-compile --group dev
	@touch $@

pysparks: $(OTHER_RELEASES:%=$(PYSPARKS)/%)

$(PYSPARKS)/%: | $(BENCH_VENV)
	@echo '==> Installing PySpark $* into $@.'
	@scripts/install-pyspark $* $@

demo: $(LOCAL_JAR) $(BENCH_VENV) $(PYSPARK_DIR)
	@echo '==> Generating TPC-H at scale 1, and at 0.1 for the warm-up, unless they exist.'
	@echo '==> Six of its queries then run on plain Spark, and again with Accel.'
	@$(BENCH) --scale 1 --engines spark,accel --queries 1,3,6,9,13,18 --memory 4g

# For the options: make bench ARGS=--help
bench: $(LOCAL_JAR) $(BENCH_VENV) $(PYSPARK_DIR) $(if $(findstring flight,$(ARGS)),dist/accel $(VENV))
	$(BENCH) $(ARGS)

SCALA_FAILURES := integration/spark/target/spark-*/scalatest-reports/failures.txt

# The Scala tests take longest and use one core, so the others run beside them. The output ends with what failed.
test: dist $(VENV) $(PYSPARK_DIR)
	rm -f $(SCALA_FAILURES)
	nice $(MAKE) test-go test-python test-other-releases test-race >build/test-others.log 2>&1 & others=$$!; \
		$(MAKE) test-spark test-other-lists; spark=$$?; wait $$others; others=$$?; \
		cat build/test-others.log; [ $$spark != 0 ] || exit $$others; \
		echo '==> The Scala tests failed.'; grep -h -A2 -E '(FAILED|ABORTED) \*\*\*' $(SCALA_FAILURES); exit $$spark

# The linter runs vet. The tag invariants turns the self-checks on, and purego turns the assembly off.
test-go:
	go test -vet=off -tags invariants ./...
	go test -vet=off -tags invariants,purego ./vector/... ./parquet/snappy ./parquet/zstd ./parquet/crcfile

# The packages in which goroutines share state. The race detector needs a C compiler.
test-race:
	CGO_ENABLED=1 go test -vet=off -race ./memory ./operators/op ./server/... ./cmd/accel

test-spark: $(JAR) $(VENV) $(PYSPARK_DIR)
	$(QUICK_JVM) scripts/gen-data tpch 0.1 $(TEST_DATA)
	$(WITH_SPARK_HOME) export ACCEL_TEST_TPCH="$(CURDIR)/$(TEST_DATA)" && $(MVN) -Pspark-$(SPARK) test

# One Scala suite, or its tests whose names contain TEST: make test-one SUITE=SqlCaseSuite TEST=fn-math
test-one: $(HOST_SIDECAR) $(BENCH_VENV) $(PYSPARK_DIR)
	$(if $(SUITE),,$(error Name a suite, as in: make test-one SUITE=SqlCaseSuite TEST=fn-math))
	@echo '==> Compiling the plugin and its tests, then running $(SUITE).'
	@$(WITH_SPARK_HOME) $(MVN) -q -Pspark-$(SPARK) test -Dsuites='$(strip *.$(SUITE) $(TEST))'

test-python: dist $(WHEEL)
	$(PIP) install --force-reinstall --no-deps $(WHEEL)
	$(QUICK_JVM) .venv/bin/python -m pytest

# The short suite, with the wheel on any release of Spark: make test-release PYSPARK=4.1.1
test-release: $(UNPACKED_WHEEL) $(PYSPARK_DIR)
	$(QUICK_JVM) PYTHONPATH=$(PYSPARK_PATH)$(CURDIR)/$(UNPACKED_WHEEL) \
		.venv/bin/python -m pytest integration/python/tests/test_release.py

# The short suite of Delta and Iceberg: make test-tables SPARK=3.5
test-tables: $(JAR) $(UNPACKED_WHEEL) $(PYSPARK_DIR)
	$(QUICK_JVM) PYTHONPATH=$(PYSPARK_PATH)$(CURDIR)/$(UNPACKED_WHEEL) \
		.venv/bin/python -m pytest integration/bench/tests/test_tables.py

test-other-releases:
	for release in $(OTHER_RELEASES); do $(MAKE) test-release PYSPARK=$$release || exit; done
	$(MAKE) test-tables SPARK=3.5

# Checks Accel's lists of operators and settings against each other Spark. This starts no Spark.
test-other-lists: $(HOST_SIDECAR)
	for line in $(basename $(OTHER_RELEASES)); do \
		$(MVN) -q -Pspark-$$line test -Dsuites='*.KnownOperatorsSuite' || exit; done

SPOTLESS := com.diffplug.spotless:spotless-maven-plugin

format: $(VENV)
	gofmt -w $(GO_FOLDERS)
	$(MVN) -q -pl spark $(SPOTLESS):apply
	.venv/bin/ruff format

lint: lint-generated lint-go lint-spark lint-python

# Compares the files before and after go generate, so that uncommitted work does not fail it.
CHECKSUMS := find $(GO_FOLDERS) docs -type f -exec cksum {} + | sort -k 3

lint-generated:
	@mkdir -p build
	$(CHECKSUMS) > build/before-generate
	go generate ./...
	$(CHECKSUMS) | diff build/before-generate - || { echo 'go generate changed these files'; exit 1; }

# The linter's own cache is shared by all checkouts, and would report the files of another one.
lint-go: $(GOLANGCI)
	go mod tidy -diff
	GOLANGCI_LINT_CACHE="$(CURDIR)/build/lint-cache" $(GOLANGCI) run --allow-parallel-runners ./...
	GOOS=darwin GOARCH=arm64 go build -gcflags='all=-N -l' -o /dev/null ./cmd/accel

lint-spark:
	$(MVN) -q -pl spark $(SPOTLESS):check
	@! grep -rnE '.{121}' integration/spark/src proto/accel || { echo 'These lines pass 120 columns'; exit 1; }

lint-python: $(VENV)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

$(GOLANGCI):
	GOBIN="$(CURDIR)/build/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

# Keeps the data sets and results under build/.
clean:
	rm -rf dist build/local build/sidecar build/thin $(LIBRARIES) $(UNPACKED_WHEEL)
	rm -rf integration/spark/target integration/spark/common/target
