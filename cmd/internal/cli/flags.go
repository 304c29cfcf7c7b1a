package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Choices makes the shell complete a flag with a fixed set of values.
func Choices(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// completeFolders makes the shell offer only folders for each flag whose help calls its value DIR.
func completeFolders(cmd *cobra.Command) {
	for _, flags := range []*pflag.FlagSet{cmd.Flags(), cmd.PersistentFlags()} {
		flags.VisitAll(func(f *pflag.Flag) {
			if value, _ := pflag.UnquoteUsage(f); value == "DIR" {
				cobra.CheckErr(cobra.MarkFlagDirname(flags, f.Name))
			}
		})
	}
	for _, child := range cmd.Commands() {
		completeFolders(child)
	}
}
