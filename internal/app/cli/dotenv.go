package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"github.com/graphrun/graphrun/internal/text/textfile"
)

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
	if !ok {
		return nil, fmt.Errorf("%s:%d: expected NAME=VALUE, with any quotes straight and closed", path, faultyLine(text))
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if strings.Contains(values[name], unsetVariable) { // its name is not shown, since it may be part of a password
			return nil, fmt.Errorf("%s:%d: the value of %s has a $ that is not $NAME or ${NAME} of a variable that is set; to keep the $, put the value in single quotes",
				path, lineOf(name, text), name)
		}
	}
	return values, nil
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
	values, err := godotenv.Unmarshal(definitionsFor(text) + text)
	maps.DeleteFunc(values, func(name, v string) bool { return v == unsetVariable && lineOf(name, text) == 0 })
	for name, v := range values {
		if name == "" || strings.HasPrefix(v, "“") || strings.HasPrefix(v, "‘") {
			return nil, false
		}
	}
	return values, err == nil
}

// unsetVariable is put in the place of a variable that is not set. The parser
// would put nothing there, and so turn pa$SWORD1 into pa.
const unsetVariable = "\x00"

// definitionsFor returns lines that set the variables which text refers to, since
// the parser does not read the environment. The file's own come later, and win.
func definitionsFor(text string) (lines string) {
	unusable := ""
	for _, after := range strings.Split(text, "$")[1:] {
		inBraces := strings.HasPrefix(after, "{")
		after = strings.TrimLeft(after, "({")
		name := strings.TrimSuffix(after, strings.TrimLeft(after, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"))
		switch v, set := os.LookupEnv(name); {
		case name == "":
		case name == "_", inBraces && !strings.HasPrefix(after, name+"}"): // the shell's own, and ${NAME:-default}
			unusable += name + "='" + unsetVariable + "'\n"
		case set && !strings.ContainsAny(v, "'\r\n") && !strings.HasSuffix(v, `\`):
			lines += name + "='" + v + "'\n"
		case set && !strings.ContainsAny(v, `"\$`):
			lines += name + `="` + v + "\"\n"
		default:
			lines += name + "='" + unsetVariable + "'\n"
		}
	}
	return lines + unusable
}

// lineOf returns the number of the last line that sets name, or 0.
func lineOf(name, text string) (number int) {
	sets := regexp.MustCompile(`^\s*(export\s+)?` + regexp.QuoteMeta(name) + `\s*[=:]`)
	for i, line := range strings.Split(text, "\n") {
		if sets.MatchString(line) {
			number = i + 1
		}
	}
	return number
}
