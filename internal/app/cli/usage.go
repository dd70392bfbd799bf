package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graphrun/graphrun/internal/lists"
	"github.com/graphrun/graphrun/internal/text/spell"
)

func usageError(cmd *cobra.Command, err error) error {
	hint := ""
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		hint = flagHint(cmd, unknown.GetSpecifiedName())
	}
	return fmt.Errorf("%w%s\nusage: %s; see %s --help", err, hint, cmd.UseLine(), cmd.CommandPath())
}

// flagHint says what was probably meant by a flag that the command lacks.
func flagHint(cmd *cobra.Command, name string) string {
	switch {
	case name == "temporal":
		return "; it belongs to the program graphrun-cluster"
	case (name == "m" || name == "message") && cmd.Name() == "resume":
		return "; an answer is given with --answer"
	case (name == "t" || name == "thread") && strings.Contains(cmd.Use, " ID"):
		return "; here the thread is an argument"
	case len(name) == 1:
		return ""
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	return spell.Hint("--"+name, names)
}

// tidyHelp keeps pflag's note of the values that a switch takes out of the help.
func (a *app) tidyHelp(help func(*cobra.Command, []string)) func(*cobra.Command, []string) {
	const note = "[=true|false]"
	return func(cmd *cobra.Command, args []string) {
		var text strings.Builder
		cmd.SetOut(&text)
		help(cmd, args)
		a.stdout.printf("%s", strings.ReplaceAll(text.String(), note, strings.Repeat(" ", len(note))))
	}
}

// argsAsInUse checks a command's arguments against its Use: NAME is needed,
// [NAME] is optional, and NAME… stands for one or more.
func argsAsInUse(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	needed := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name[0] == '[' })
	switch at := cmd.Flags().Lookup("at"); {
	case at != nil && at.Changed && at.Value.String() == "": // an unset shell variable must not mean the head
		return errors.New("--at is empty")
	case len(args) < len(needed):
		return usageError(cmd, fmt.Errorf("%s is missing", strings.TrimSuffix(needed[len(args)], "…")))
	case len(args) > len(names) && cmd.Flags().Lookup("message") != nil:
		return usageError(cmd, fmt.Errorf("unexpected argument %q; a message follows -m, in quotes", args[len(names)]))
	case len(args) > len(names) && !strings.Contains(cmd.Use, "…"):
		return usageError(cmd, fmt.Errorf("unexpected argument %q", args[len(names)]))
	default:
		return nil
	}
}

// parentCommand returns a command that only holds others, each of which gets --json.
func (a *app) parentCommand(name, short string, children ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
		names := lists.Map(children, (*cobra.Command).Name)
		if len(args) == 0 {
			return fmt.Errorf("%s needs one of %s; see %s --help", name, strings.Join(names, ", "), cmd.CommandPath())
		}
		return fmt.Errorf("%s has no command %q%s", name, args[0], spell.HintOrList(args[0], names, "its commands are"))
	}}
	for _, child := range children {
		a.jsonFlag(child)
		addCommand(parent, child)
	}
	return parent
}

// addCommand adds a command, whose arguments are then checked against its Use.
func addCommand(parent, cmd *cobra.Command) {
	if !cmd.HasSubCommands() {
		cmd.Args = argsAsInUse
	}
	parent.AddCommand(cmd)
}

// oneOf checks the value of a flag that takes one of a few words.
func oneOf(flag, given string, allowed ...string) error { return oneOfThese("--"+flag, given, allowed) }

func oneOfThese(what, given string, allowed []string) error {
	if slices.Contains(allowed, given) {
		return nil
	}
	return fmt.Errorf("%s is one of %s, not %q%s", what, strings.Join(allowed, ", "), given, spell.Hint(given, allowed))
}

func (a *app) jsonFlag(cmd *cobra.Command) { cmd.Flags().BoolVar(&a.json, "json", false, "print JSON") }

// pairs reads the NAME=VALUE arguments of a repeatable flag.
func pairs(flag string, args []string) (map[string]string, error) {
	values := make(map[string]string, len(args))
	for _, arg := range args {
		name, text, ok := strings.Cut(arg, "=")
		if !ok {
			return nil, fmt.Errorf("--%s takes NAME=VALUE, not %q", flag, arg)
		}
		if _, repeated := values[name]; repeated {
			return nil, fmt.Errorf("--%s gives %s twice", flag, name)
		}
		values[name] = text
	}
	return values, nil
}
