package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/viper"

	"accel/operators/scan/inspect"
)

func inspectCommand(settings *viper.Viper) *cobra.Command {
	command := &cobra.Command{
		Use:     "inspect TABLE",
		Short:   "Report how well a folder of Parquet files is laid out for pruning",
		Example: `  accel inspect data/orders --columns day,customer --where "day >= '2025-01-01'"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("listing") {
				return cobra.NoArgs(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			var columns []string
			for name := range strings.SplitSeq(settings.GetString("columns"), ",") {
				if name = strings.TrimSpace(name); name != "" {
					columns = append(columns, name)
				}
			}
			if len(args) == 0 {
				return inspect.ReportListed(cmd.OutOrStdout(), cmd.InOrStdin(), columns, settings.GetString("where"))
			}
			return inspect.Report(cmd.OutOrStdout(), args[0], columns, settings.GetString("where"))
		},
	}
	command.Flags().String("columns", "", "report the clustering depth of these columns, as `a,b`")
	command.Flags().String("where", "", "report how much this SQL `condition` would prune")
	command.Flags().Bool("listing", false, "read the list of files that accel_spark.inspect sends on standard input")
	return command
}
