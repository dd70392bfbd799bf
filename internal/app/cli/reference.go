package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/internal/app/flowtest"
	"github.com/graphrun/graphrun/internal/lang/grammar"
	"github.com/graphrun/graphrun/internal/lang/manual"
	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
	"github.com/graphrun/graphrun/nodes"
)

func (a *app) nodesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "nodes [TYPE]",
		Short: "List the node types, or show one with its options and an example",
	}
	cmd.ValidArgsFunction = firstArg(completeNodeTypes)
	a.jsonFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		pages := manual.Pages(nodes.Catalogue())
		terminal := manual.Terminal{Heading: func(text string) string { return a.stdout.paint(bold, text) }}
		switch {
		case len(args) > 0:
			return a.showNodeType(pages, args[0], terminal)
		case a.json:
			a.stdout.printJSON(pages)
		default:
			a.stdout.printf("%s\nFor a type's own options and an example: graphrun nodes TYPE\n", terminal.Index(pages))
		}
		return nil
	}
	return cmd
}

func (a *app) showNodeType(pages []manual.Page, name string, terminal manual.Terminal) error {
	types := lists.Map(pages, func(page manual.Page) string { return page.Type })
	switch i := slices.Index(types, name); {
	case i < 0:
		return fmt.Errorf("there is no node type %q%s", name, spell.HintOrList(name, types, "the types are"))
	case a.json:
		a.stdout.printJSON(pages[i])
	default:
		a.stdout.printf("%s", terminal.Page(pages[i]))
	}
	return nil
}

func (a *app) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schema [flow|test|eval]",
		Short: "Print the JSON Schema of flows, tests or evaluations",
		Long: "Print the JSON Schema of flows (the default), tests or evaluations. It knows keys and shapes.\n" +
			"For an editor, graphrun lsp also knows a flow's own names.",
		ValidArgs: []string{"flow", "test", "eval"},
		RunE: func(_ *cobra.Command, args []string) error {
			switch kind := append(args, "flow")[0]; kind {
			case "flow":
				a.stdout.printf("%s", grammar.FlowSchema(nodes.Catalogue()))
			case "test":
				a.stdout.printf("%s", flowtest.Schema())
			case "eval":
				a.stdout.printf("%s", flowtest.EvalSchema())
			default:
				return fmt.Errorf("the schemas are flow, test and eval, not %q", kind)
			}
			return nil
		},
	}
	a.jsonFlag(cmd) // as on every command that prints data, though this one prints nothing else
	return cmd
}
