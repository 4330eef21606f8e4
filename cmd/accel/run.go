package main

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/viper"

	"accel/memory"
	"accel/server/query"
	"accel/spill"
	"accel/substrait/standard"
)

func runCommand(settings *viper.Viper) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run PLAN",
		Short: "Run a Substrait plan, binary or JSON, from a file or from - for standard input",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return runPlan(cmd, settings, args[0]) },
	}
	addQueryFlags(cmd)
	cmd.Flags().String("output", "", "write this .arrow, .parquet or .csv `file` instead of printing a table")
	return cmd
}

func explainCommand(settings *viper.Viper) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain PLAN",
		Short: "Show which parts of a Substrait plan run natively, and why the others are refused",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			q, err := readPlan(cmd, settings, args[0])
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), q.String())
			}
			return err
		},
	}
	cmd.Flags().String("data-dir", "", dataDirUsage)
	return cmd
}

func readPlan(cmd *cobra.Command, settings *viper.Viper, path string) (*query.Query, error) {
	tables, err := tablesOf(settings)
	if err != nil {
		return nil, err
	}
	source := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	plan, err := io.ReadAll(io.LimitReader(source, standard.MaxPlanBytes+1))
	if err != nil {
		return nil, err
	}
	return query.Prepare(plan, tables)
}

func runPlan(cmd *cobra.Command, settings *viper.Viper, path string) error {
	limit, err := memoryOf(settings)
	if err != nil {
		return err
	}
	cores, err := coresOf(settings)
	if err != nil {
		return err
	}
	q, err := readPlan(cmd, settings, path)
	if err != nil {
		return err
	} else if err := q.Refusal(); err != nil {
		return err
	}
	tuneGC()
	memory.SetPoolLimit(limit)
	// Handle signals and a closed output pipe, so that neither kills the process before it has removed its spill files.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	with := query.Resources{
		Memory: memory.NewLimit(limit - memory.DefaultGrace), Spill: spill.NewStore(nil),
		Parallelism: query.OnCores(cores),
	}
	defer with.Spill.Close()
	write := func(out recordWriter) error { return errors.Join(q.Stream(ctx, with, out.Write), out.Close()) }
	if output := settings.GetString("output"); output != "" {
		return writeFile(output, q.Schema(), write)
	}
	return write(newTablePrinter(cmd.OutOrStdout(), q.Schema()))
}
