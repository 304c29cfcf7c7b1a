package cli

import "github.com/spf13/cobra"

// Choices makes the shell complete a flag with a fixed set of values.
func Choices(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
