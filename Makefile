# Needs Go, a JDK (17), Maven and Python (3.11 or later), and for the tests a C compiler.
# Everything else lands in .venv/ and build/.

.DELETE_ON_ERROR:
.NOTPARALLEL:
.PHONY: dist wheel demo bench venv clean test test-go test-race test-spark test-one test-python \
	format lint lint-generated lint-go lint-spark lint-python

PYTHON ?= python3
# The Spark of demo, bench and test-spark: 4.1 or 4.3.
SPARK := 4.1
GOLANGCI_VERSION := v2.12.2
# More flags of go build, for the sidecars of other platforms than this one.
CROSS_FLAGS :=

# Each of these files says that one group of pyproject.toml is installed. The group dev includes bench.
BENCH_VENV := .venv/.bench
VENV := .venv/.dev
GOLANGCI := build/bin/golangci-lint
JARS := dist/accel-spark-4.1_2.13.jar dist/accel-spark-4.3_2.13.jar
JAR := dist/accel-spark-$(SPARK)_2.13.jar
# The jar of demo and bench. It needs only this platform's sidecar, so it is not for shipping.
LOCAL_JAR := build/local/accel-spark-$(SPARK)_2.13.jar
WHEEL := dist/accel_spark-0.1.0-py3-none-any.whl
HOST := $(shell go env GOHOSTOS)-$(shell go env GOHOSTARCH)
PLATFORMS := $(sort linux-amd64 linux-arm64 $(HOST))
SIDECARS := $(PLATFORMS:%=build/sidecar/%/accel)
HOST_SIDECAR := build/sidecar/$(HOST)/accel
TEST_DATA := build/data/tpch-0.1
PIP := .venv/bin/python -m pip --quiet --disable-pip-version-check

# Spark 4.3 has a Maven profile, and a PySpark that goes ahead of the one in .venv.
PROFILE_4.3 := -Pspark-4.3
TARGET_4.3 := /spark-4.3
PYSPARK_4.3 := build/pyspark-4.3
PYSPARK := $(PYSPARK_$(SPARK))
WITH_PYSPARK := PYTHONPATH=$(PYSPARK:%=$(CURDIR)/%:)integration .venv/bin/python
BENCH := ACCEL_BENCH_JAR=$(CURDIR)/$(LOCAL_JAR) $(WITH_PYSPARK) -m bench
WITH_SPARK_HOME := export SPARK_HOME="$$($(WITH_PYSPARK) -c 'import pyspark; print(pyspark.__path__[0])')" &&

# The same for builds, tests and the linter, so that each package is compiled once.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false

# A short-lived JVM ends sooner without the optimising compiler.
QUICK_FLAGS := -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m
QUICK_JVM := JAVA_TOOL_OPTIONS='$(QUICK_FLAGS)'

SUBSTRAIT := github.com/substrait-io/substrait
MVN := go mod download $(SUBSTRAIT) && MAVEN_OPTS="$$MAVEN_OPTS $(QUICK_FLAGS)" \
	mvn -B -ntp -f integration/spark/pom.xml -Dsubstrait.protos="$$(go list -m -f '{{.Dir}}' $(SUBSTRAIT))/proto"

# Folders are listed too, so that removing a file rebuilds.
GO_FOLDERS := $(filter-out build/ dist/ docs/ integration/ scripts/,$(wildcard */)) integration/conformance/
GO_SOURCES := go.mod go.sum \
	$(shell find $(GO_FOLDERS) \( -name testdata -o -name cases \) -prune -o ! -name '*_test.go' -print)
PLUGIN_SOURCES := integration/spark/pom.xml $(shell find integration/spark/src/main proto)

dist: dist/accel $(JARS)

dist/accel: $(GO_SOURCES)
	go build -o $@ ./cmd/accel
	@touch $@

$(SIDECARS): build/sidecar/%/accel: $(GO_SOURCES)
	@echo '==> Compiling the engine for $*. The first time, this takes about three minutes.'
	@GOOS=$(subst -, GOARCH=,$*) go build $(if $(filter $(HOST),$*),,$(CROSS_FLAGS)) -o $@ ./cmd/accel
	@touch $@

# The jar is moved into place, so that a running Spark keeps the one that it opened.
define build-jar
	@echo '==> Building $@, the plugin for Spark $*. The first time, this takes about two minutes.'
	@$(MVN) -q $(PROFILE_$*) package -DskipTests -Dmaven.test.skip
	@mkdir -p $(@D)
	@cp integration/spark/target$(TARGET_$*)/$(@F) $@.new && mv $@.new $@
endef

$(JARS): dist/accel-spark-%_2.13.jar: $(SIDECARS) $(PLUGIN_SOURCES)
	$(build-jar)

$(LOCAL_JAR): build/local/accel-spark-%_2.13.jar: $(HOST_SIDECAR) $(PLUGIN_SOURCES)
	$(build-jar)

wheel: $(WHEEL)

$(WHEEL): $(JARS) $(VENV) $(wildcard integration/python/*.py integration/python/accel_spark/*.py)
	$(PIP) wheel --no-deps --no-build-isolation --wheel-dir dist .
	@touch $@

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

$(PYSPARK_4.3): $(BENCH_VENV)
	rm -rf $@
	$(PIP) install --no-compile --target $@ --group newest-spark

demo: $(LOCAL_JAR) $(BENCH_VENV) $(PYSPARK)
	@echo '==> Generating TPC-H at scale 1, and at 0.1 for the warm-up, unless they exist.'
	@echo '==> Six of its queries then run on plain Spark, and again with Accel.'
	@$(BENCH) --scale 1 --engines spark,accel --queries 1,3,6,9,13,18 --memory 4g

# For the options: make bench ARGS=--help
bench: $(LOCAL_JAR) $(BENCH_VENV) $(PYSPARK)
	$(BENCH) $(ARGS)

# The Spark tests take longest and use one core, so the others run beside them.
test: $(JAR) $(VENV) $(PYSPARK)
	nice $(MAKE) test-go test-python test-race >build/test-others.log 2>&1 & others=$$!; \
		$(MAKE) test-spark; spark=$$?; wait $$others; others=$$?; \
		cat build/test-others.log; [ $$spark = 0 ] && [ $$others = 0 ]

# The linter runs vet. The tag invariants turns the self-checks on, and purego turns the assembly off.
test-go:
	go test -vet=off -tags invariants ./...
	go test -vet=off -tags invariants,purego ./vector/... ./parquet/snappy ./parquet/crcfile

# The packages in which goroutines share state. The race detector needs a C compiler.
test-race:
	CGO_ENABLED=1 go test -vet=off -race ./memory ./operators/op ./server/... ./cmd/accel

test-spark: $(JAR) $(VENV) $(PYSPARK)
	$(QUICK_JVM) scripts/gen-data tpch 0.1 $(TEST_DATA)
	$(WITH_SPARK_HOME) export ACCEL_TEST_TPCH="$(CURDIR)/$(TEST_DATA)" && $(MVN) $(PROFILE_$(SPARK)) test

# One Scala suite, or its tests whose names contain TEST: make test-one SUITE=SqlCaseSuite TEST=fn-math
test-one: $(HOST_SIDECAR) $(BENCH_VENV) $(PYSPARK)
	$(if $(SUITE),,$(error Name a suite, as in: make test-one SUITE=SqlCaseSuite TEST=fn-math))
	@echo '==> Compiling the plugin and its tests, then running $(SUITE).'
	@$(WITH_SPARK_HOME) $(MVN) -q $(PROFILE_$(SPARK)) test -Dsuites='$(strip *.$(SUITE) $(TEST))'

test-python: dist $(WHEEL) $(PYSPARK_4.3)
	$(PIP) install --force-reinstall --no-deps $(WHEEL)
	$(QUICK_JVM) .venv/bin/python -m pytest
	$(QUICK_JVM) PYTHONPATH=$(CURDIR)/$(PYSPARK_4.3) .venv/bin/python -m pytest integration/python -k 'native or tab'

format: $(VENV)
	gofmt -w $(GO_FOLDERS)
	$(MVN) -q spotless:apply
	.venv/bin/ruff format

lint: lint-generated lint-go lint-spark lint-python

# Compares the files before and after go generate, so that uncommitted work does not fail it.
CHECKSUMS := find $(GO_FOLDERS) docs -type f -exec cksum {} + | sort -k 3

lint-generated:
	@mkdir -p build
	$(CHECKSUMS) > build/before-generate
	go generate ./...
	$(CHECKSUMS) | diff build/before-generate - || { echo 'go generate changed these files'; exit 1; }

lint-go: $(GOLANGCI)
	go mod tidy -diff
	$(GOLANGCI) run --allow-parallel-runners ./...
	GOOS=darwin GOARCH=arm64 go build -gcflags='all=-N -l' -o /dev/null ./cmd/accel

lint-spark:
	$(MVN) -q spotless:check
	@! grep -rnE '.{121}' integration/spark/src proto/accel || { echo 'These lines pass 120 columns'; exit 1; }

lint-python: $(VENV)
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

$(GOLANGCI):
	GOBIN="$(CURDIR)/build/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

# Keeps the data sets and results under build/.
clean:
	rm -rf dist build/local build/sidecar integration/spark/target
