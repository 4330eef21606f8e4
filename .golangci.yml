version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, lll, misspell, unconvert, unparam, copyloopvar]
  exclusions:
    presets: [std-error-handling]
  settings:
    lll: {line-length: 120, tab-width: 4}
    # Imports point down the layout in docs/architecture.md, never up.
    depguard:
      rules:
        integration:
          files: ["${base-path}/integration/**"]
          deny: [{pkg: accel/cmd}]
        server:
          files: ["${base-path}/server/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}]
        fallback:
          files: ["${base-path}/fallback/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}]
        rewrite:
          files: ["${base-path}/rewrite/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}, {pkg: accel/fallback}]
        operators:
          files: ["${base-path}/operators/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}, {pkg: accel/fallback},
            {pkg: accel/rewrite}]
        expr:
          files: ["${base-path}/expr/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}, {pkg: accel/fallback},
            {pkg: accel/rewrite}, {pkg: accel/operators}]
        sortkey:
          files: ["${base-path}/sortkey/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}, {pkg: accel/fallback},
            {pkg: accel/rewrite}, {pkg: accel/operators}, {pkg: accel/expr}]
        transition:
          files: ["${base-path}/transition/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}, {pkg: accel/fallback},
            {pkg: accel/rewrite}, {pkg: accel/operators}, {pkg: accel/expr}, {pkg: accel/sortkey}]
        substrait:
          files: ["${base-path}/substrait/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}, {pkg: accel/fallback},
            {pkg: accel/rewrite}, {pkg: accel/operators}, {pkg: accel/expr}, {pkg: accel/sortkey},
            {pkg: accel/transition}]
        parquet:
          files: ["${base-path}/parquet/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}, {pkg: accel/fallback},
            {pkg: accel/rewrite}, {pkg: accel/operators}, {pkg: accel/expr}, {pkg: accel/sortkey},
            {pkg: accel/transition}, {pkg: accel/substrait}]
        spill:
          files: ["${base-path}/spill/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}, {pkg: accel/fallback},
            {pkg: accel/rewrite}, {pkg: accel/operators}, {pkg: accel/expr}, {pkg: accel/sortkey},
            {pkg: accel/transition}, {pkg: accel/substrait}, {pkg: accel/parquet}]
        fault:
          files: ["${base-path}/fault/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}, {pkg: accel/fallback},
            {pkg: accel/rewrite}, {pkg: accel/operators}, {pkg: accel/expr}, {pkg: accel/sortkey},
            {pkg: accel/transition}, {pkg: accel/substrait}, {pkg: accel/parquet}, {pkg: accel/spill}]
        vector:
          files: ["${base-path}/vector/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}, {pkg: accel/fallback},
            {pkg: accel/rewrite}, {pkg: accel/operators}, {pkg: accel/expr}, {pkg: accel/sortkey},
            {pkg: accel/transition}, {pkg: accel/substrait}, {pkg: accel/parquet}, {pkg: accel/spill},
            {pkg: accel/fault}]
        memory:
          files: ["${base-path}/memory/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}, {pkg: accel/fallback},
            {pkg: accel/rewrite}, {pkg: accel/operators}, {pkg: accel/expr}, {pkg: accel/sortkey},
            {pkg: accel/transition}, {pkg: accel/substrait}, {pkg: accel/parquet}, {pkg: accel/spill},
            {pkg: accel/fault}, {pkg: accel/vector}]
        proto:
          files: ["${base-path}/proto/**"]
          deny: [{pkg: accel/cmd}, {pkg: accel/integration}, {pkg: accel/server}, {pkg: accel/fallback},
            {pkg: accel/rewrite}, {pkg: accel/operators}, {pkg: accel/expr}, {pkg: accel/sortkey},
            {pkg: accel/transition}, {pkg: accel/substrait}, {pkg: accel/parquet}, {pkg: accel/spill},
            {pkg: accel/fault}, {pkg: accel/vector}, {pkg: accel/memory}]
formatters:
  enable: [gofmt]
