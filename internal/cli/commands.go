package cli

import "github.com/spf13/cobra"

// Commands returns the tree of commands, to be described but not run.
func Commands() *cobra.Command { return new(app).rootCommand() }
