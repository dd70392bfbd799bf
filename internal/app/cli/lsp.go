package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/internal/app/lsp"
)

func (a *app) lspCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Check, complete and rename in an editor, as its language server",
		Long:  "Speak the Language Server Protocol on standard input and output. Your editor starts this command. It needs no key and no network.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if a.stdout.terminal {
				a.notify("waiting for an editor's messages; name this command in the editor's settings")
			}
			ignoreClosedPipe()
			if err := lsp.Serve(cmd.Context(), a.stdin, os.Stdout, a.stderr, version()); err != nil {
				return failure(cmd.Context(), err)
			}
			return nil
		},
	}
	cmd.Flags().Bool("stdio", true, "the only transport; some editors pass this")
	return cmd
}
