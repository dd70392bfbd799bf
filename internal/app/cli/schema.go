package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/internal/app/flowtest"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/nodes"
)

func (a *app) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schema [flow|test]",
		Short: "Print the JSON Schema of flows or of their tests, for an editor",
		Long: "Print the JSON Schema of flows (the default) or of their tests. For completion in an editor, save it\n" +
			"and begin a file with: # yaml-language-server: $schema=flow.schema.json",
		ValidArgs: []string{"flow", "test"},
		RunE: func(_ *cobra.Command, args []string) error {
			switch kind := append(args, "flow")[0]; kind {
			case "flow":
				a.stdout.printf("%s", grammar.FlowSchema(nodes.Catalogue()))
			case "test":
				a.stdout.printf("%s", flowtest.Schema())
			default:
				return fmt.Errorf("the schemas are flow and test, not %q", kind)
			}
			return nil
		},
	}
	a.jsonFlag(cmd) // as on every command that prints data, though this one prints nothing else
	return cmd
}
