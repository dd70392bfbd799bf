package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/graphrun/graphrun/internal/service"
)

const dotenv = ".env"

// settings are the flags that all commands share.
type settings struct {
	config   service.Config
	user     string
	envFile  string
	dotenv   map[string]string
	repeated string // the flags that a hint at the next command must have too
}

// fromEnvironment marks a flag that GRAPHRUN_NAME can set too.
func fromEnvironment(flags *pflag.FlagSet, name string) {
	flag := flags.Lookup(name)
	variable := "GRAPHRUN_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	flag.Usage += " [$" + variable + "]"
	flag.Annotations = map[string][]string{"variable": {variable}}
}

func (s *settings) declareSettings(flags *pflag.FlagSet) {
	flags.StringVar(&s.config.DB, "db", service.DefaultDB, "the database: a `file`, :memory: or a postgres:// URL")
	flags.StringVar(&s.user, "user", "", "act as the user with this `name`; a new thread's is otherwise \"default\"")
	flags.StringVar(&s.config.Model, "model", "", "the default model, as `PROVIDER/NAME`")
	flags.StringVar(&s.config.BaseURL, "base-url", "", "the `address` of the default model's server")
	flags.StringVar(&s.envFile, "env-file", "", "read variables from this `file`, in place of "+dotenv)
	for _, name := range []string{"db", "user", "model", "base-url"} {
		fromEnvironment(flags, name)
	}
}

// loadSettings fills the flags that were not given from the environment, then from .env.
func (s *settings) loadSettings(flags *pflag.FlagSet) (err error) {
	if flags.Changed("env-file") {
		s.dotenv, err = readDotenv(s.envFile)
	} else if info, missing := os.Stat(dotenv); !errors.Is(missing, fs.ErrNotExist) && (missing != nil || !info.IsDir()) { // a folder of that name is a Python environment
		s.dotenv, err = readDotenv(dotenv)
	}
	if err != nil {
		return err
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if names := flag.Annotations["variable"]; names != nil && !flag.Changed && s.getenv(names[0]) != "" {
			if flag.Value.Set(s.getenv(names[0])) != nil {
				err = fmt.Errorf("%s is no valid value for --%s", names[0], flag.Name)
			}
		}
	})
	if flags.Changed("user") && s.user == "" { // an unset shell variable must not mean the default user, or everyone
		return errors.New("--user is empty")
	}
	if rest, inHome := strings.CutPrefix(s.config.DB, "~/"); inHome { // no shell has seen .env, nor --db=~/x
		home, err := os.UserHomeDir()
		if err != nil {
			return fmt.Errorf("--db: %w", err)
		}
		s.config.DB = home + string(os.PathSeparator) + rest
	}
	if s.config.DB == "" || (!service.IsDatabaseURL(s.config.DB) && strings.Contains(s.config.DB, "://")) {
		return errors.New("--db must be a file, :memory: or a postgres:// URL")
	}
	if !service.IsDatabaseURL(s.config.DB) && os.IsPathSeparator(s.config.DB[len(s.config.DB)-1]) {
		return fmt.Errorf("--db names a file, not a folder: write %sgraphrun.db", s.config.DB)
	}
	s.repeated = asGiven(flags, "db", "model", "base-url", "env-file")
	return err
}

// withoutSettings is for a command that uses no setting, so that another
// program's .env cannot stop it.
func withoutSettings(cmd *cobra.Command) *cobra.Command {
	cmd.PersistentPreRun = func(*cobra.Command, []string) {}
	return cmd
}

// asGiven writes out those of the flags that the command line has.
func asGiven(flags *pflag.FlagSet, names ...string) (text string) {
	for _, name := range names {
		given := flags.Lookup(name).Value.String()
		switch {
		case !flags.Changed(name):
		case service.IsDatabaseURL(given), name == "base-url" && strings.ContainsAny(given, "@?"): // it may hold a password
			text += " --" + name + " URL"
		default:
			text += " --" + name + " " + shellWord(given)
		}
	}
	return text
}

func (s *settings) getenv(name string) string {
	if v, set := os.LookupEnv(name); set && v != "" {
		return v
	}
	return s.dotenv[name]
}
