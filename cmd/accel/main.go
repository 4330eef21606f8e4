// Command accel is the engine's one binary. The Spark plugin starts `accel serve` as its sidecar. The other commands,
// and `accel serve` on a TCP address, run and inspect Substrait plans and Parquet files without Spark.
package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/viper"
	"go.uber.org/zap"
)

func main() {
	if err := rootCommand().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "accel:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	settings := viper.New()
	root := &cobra.Command{
		Use:   "accel",
		Short: "A vectorized engine for Apache Spark",
		Long: "A vectorized engine for Apache Spark.\n\n" +
			"A flag such as --log-level can also be the variable ACCEL_LOG_LEVEL, " +
			"or the key log-level in the --config file.",
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return loadSettings(settings, cmd) },
	}
	root.PersistentFlags().String("config", "", "a YAML, TOML or JSON file of settings")
	root.PersistentFlags().String("log-level", "info", "debug, info, warn or error")
	root.AddCommand(serveCommand(settings), runCommand(settings), explainCommand(settings))
	root.AddCommand(inspectCommand(settings), conformanceCommand(settings))
	return root
}

// loadSettings merges the settings. A flag overrides an environment variable, which overrides the --config file.
func loadSettings(settings *viper.Viper, cmd *cobra.Command) error {
	settings.SetEnvPrefix("accel")
	settings.SetEnvKeyReplacer(strings.NewReplacer("-", "_"))
	settings.AutomaticEnv()
	if err := settings.BindPFlags(cmd.Flags()); err != nil {
		return err
	}
	if file := settings.GetString("config"); file != "" {
		settings.SetConfigFile(file)
		if err := settings.ReadInConfig(); err != nil {
			return fmt.Errorf("reading %s: %w", file, err)
		}
	}
	return nil
}

func newLogger(settings *viper.Viper) (*zap.Logger, error) {
	level, err := zap.ParseAtomicLevel(settings.GetString("log-level"))
	if err != nil {
		return nil, fmt.Errorf("--log-level: %w", err)
	}
	config := zap.NewDevelopmentConfig()
	config.Level, config.Development, config.DisableStacktrace, config.DisableCaller = level, false, true, true
	return config.Build()
}
