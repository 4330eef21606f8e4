package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/viper"

	"accel/integration/conformance"
	"accel/integration/conformance/spec"
)

func conformanceCommand(settings *viper.Viper) *cobra.Command {
	command := &cobra.Command{
		Use:   "conformance",
		Short: "Check the engine's functions on this machine against Spark's recorded results and Substrait's cases",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return checkConformance(conformance.Recorded, cmd.OutOrStdout(), settings.GetString("junit"))
		},
	}
	command.Flags().String("junit", "", "also write the results to this `file`, as JUnit XML")
	return command
}

func checkConformance(tables fs.FS, out io.Writer, junit string) error {
	report, err := conformance.Run(tables)
	if err != nil {
		return err
	}
	cases, err := spec.Run()
	if err != nil {
		return err
	}
	fmt.Fprint(out, report, "\n", cases)
	failed := report.Total().Failed
	report.Results = append(report.Results, cases.Results...)
	if junit != "" {
		var xml bytes.Buffer
		if err := report.WriteJUnit(&xml); err != nil {
			return err
		}
		if err := os.WriteFile(junit, xml.Bytes(), 0o644); err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of the rows differ from Spark's", failed)
	} else if failed := cases.Total().Failed; failed > 0 {
		return fmt.Errorf("%d of Substrait's cases failed", failed)
	}
	return nil
}
