package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/joho/godotenv"
	"github.com/spf13/pflag"

	"github.com/graphrun/graphrun/internal/pgstore"
	"github.com/graphrun/graphrun/internal/textfile"
)

const (
	defaultDB = ".graphrun/graphrun.db"
	memoryDB  = ":memory:"
	dotenv    = ".env"
)

// settings are the flags that all commands share.
type settings struct {
	db, user       string
	model, baseURL string
	dotenv         map[string]string
	repeated       string // the flags that a hint at the next command must have too
}

// fromEnvironment marks a flag that GRAPHRUN_NAME can set too.
func fromEnvironment(flags *pflag.FlagSet, name string) {
	flag := flags.Lookup(name)
	variable := "GRAPHRUN_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
	flag.Usage += " [$" + variable + "]"
	flag.Annotations = map[string][]string{"variable": {variable}}
}

func (s *settings) declareSettings(flags *pflag.FlagSet) {
	flags.StringVar(&s.db, "db", defaultDB, "the database: a `file`, :memory: or a postgres:// URL")
	flags.StringVar(&s.user, "user", "", "the user's `name`; a new thread's is otherwise \"default\"")
	flags.StringVar(&s.model, "model", "", "the default model, as `PROVIDER/NAME`")
	flags.StringVar(&s.baseURL, "base-url", "", "the `address` of the default model's server")
	for _, name := range []string{"db", "user", "model", "base-url"} {
		fromEnvironment(flags, name)
	}
}

// loadSettings fills the flags that were not given from the environment, then from .env.
func (s *settings) loadSettings(flags *pflag.FlagSet) (err error) {
	if s.dotenv, err = readDotenv(dotenv); err != nil {
		return err
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if names := flag.Annotations["variable"]; names != nil && !flag.Changed && s.getenv(names[0]) != "" {
			if flag.Value.Set(s.getenv(names[0])) != nil {
				err = fmt.Errorf("%s is no valid value for --%s", names[0], flag.Name)
			}
		}
	})
	if s.db == "" || (!pgstore.IsURL(s.db) && strings.Contains(s.db, "://")) {
		return errors.New("--db must be a file, :memory: or a postgres:// URL")
	}
	s.repeated = asGiven(flags, "db", "model", "base-url")
	return err
}

// asGiven writes out those of the flags that the command line has.
func asGiven(flags *pflag.FlagSet, names ...string) (text string) {
	for _, name := range names {
		given := flags.Lookup(name).Value.String()
		switch {
		case !flags.Changed(name):
		case pgstore.IsURL(given), name == "base-url" && strings.ContainsAny(given, "@?"): // it may hold a password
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

func readDotenv(path string) (map[string]string, error) {
	const maxSize = 1 << 20
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || (err == nil && info.IsDir()) {
		return nil, nil // a folder of that name is a Python environment
	}
	text, err := textfile.Read(path, maxSize)
	if err != nil {
		return nil, err
	}
	values, ok := parseDotenv(text)
	if ok {
		return values, nil
	}
	return nil, fmt.Errorf("%s:%d: expected NAME=VALUE, with any quotes straight and closed", path, faultyLine(text))
}

// faultyLine returns the line on which the first unreadable entry starts. The
// parser's own message would not do: it quotes the file, secrets and all.
func faultyLine(text string) int {
	const longestValue = 200 // lines; a private key has about 50
	lines, start := strings.SplitAfter(text, "\n"), 0
	for end := 1; end <= min(len(lines), start+longestValue); end++ {
		if _, ok := parseDotenv(strings.Join(lines[start:end], "")); ok {
			start = end
		}
	}
	return start + 1
}

func parseDotenv(text string) (map[string]string, bool) {
	values, err := godotenv.Unmarshal(text)
	for name, v := range values {
		if name == "" || strings.HasPrefix(v, "“") || strings.HasPrefix(v, "‘") {
			return nil, false
		}
	}
	return values, err == nil
}
