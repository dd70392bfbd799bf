package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/internal/app/flowtest"
)

func (a *app) threadsTestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test ID",
		Short: "Print a flow test that plays a thread",
		Long: "Print a test file with the thread's messages, with mocks of what its models and tools answered, and with what came of them.\n" +
			"The test has passed before it is printed, and secrets are left out. Notes on standard error say where it differs\n" +
			"from the thread, and which nodes need a thread that was run with --trace.",
		Example: "  graphrun threads test trip --flow travel.yaml > travel.test.yaml",
	}
	var options flowtest.ThreadOptions
	at := atFlag(cmd, "only as far as this `checkpoint`")
	cmd.Flags().StringVar(&options.Flow, "flow", "", "the thread's flow `file`, beside which the test is to stand")
	cmd.Flags().StringVar(&options.Files, "files", "", "save the files that the test needs in this `folder`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.Flow == "" {
			return usageError(cmd, errors.New("--flow is missing"))
		}
		options.Thread, options.At = args[0], *at
		options.Environ, options.Getenv = os.Environ(), a.getenv
		for name, v := range a.dotenv {
			options.Environ = append(options.Environ, name+"="+v)
		}
		text, notes, err := flowtest.FromThread(cmd.Context(), a.threads().Threads, options)
		if err != nil {
			return err
		}
		for _, note := range notes {
			a.notify(note)
		}
		if a.json {
			a.stdout.printJSON(map[string]any{"test": text, "notes": append([]string{}, notes...)})
		} else {
			a.stdout.printf("%s", text)
		}
		return nil
	}
	return cmd
}
