package cli

import (
	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/internal/remote"
)

// Commands returns the tree of commands that Main would have, to be described but not run.
func Commands(dial remote.Dial) *cobra.Command {
	return (&app{cluster: cluster{dial: dial}}).rootCommand()
}
