package cli

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/joho/godotenv"

	"github.com/graphrun/graphrun/internal/text/textfile"
)

func readDotenv(path string) (map[string]string, error) {
	const maxSize = 1 << 20
	text, err := textfile.Read(path, maxSize)
	if err != nil {
		return nil, err
	}
	const expected = "expected NAME=VALUE, with any quotes straight and closed"
	values, err := godotenv.Unmarshal(placeholdersFor(text) + text + "\n")
	if err != nil { // it quotes the file, secrets and all, so only its place is shown
		return nil, fmt.Errorf("%s:%d: %s", path, lineOfError(err, text+"\n"), expected)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		v, line := values[name], lineOf(name, text)
		expanded, ok := fillPlaceholders(v)
		switch values[name] = expanded; {
		case line == 0 && strings.HasPrefix(v, placeholder): // defined only by placeholdersFor
			delete(values, name)
		case name == "" || strings.HasPrefix(v, "“") || strings.HasPrefix(v, "‘"):
			return nil, fmt.Errorf("%s:%d: %s", path, line, expected)
		case !ok: // the variable is not named, since it may be part of a password
			return nil, fmt.Errorf("%s:%d: the value of %s has a $ that is not $NAME or ${NAME} of a variable that is set; to keep the $, put the value in single quotes",
				path, line, name)
		}
	}
	return values, nil
}

// lineOfError finds the text that the parser's error quotes: all from a bad name
// on, or the first line of a value whose quotes are not closed.
func lineOfError(err error, text string) int {
	quoted := strings.TrimPrefix(err.Error(), "unterminated quoted value ")
	if _, rest, ok := strings.Cut(quoted, " in variable name near "); ok {
		quoted, _ = strconv.Unquote(rest)
	}
	return 1 + strings.Count(text[:max(0, strings.LastIndex(text, quoted))], "\n")
}

// placeholder stands on both sides of a variable's name. No text holds it.
const placeholder = "\x00"

// placeholdersFor returns lines that define each variable which text refers to.
// The parser does not read the environment, and would silently turn pa$SWORD1
// into pa. The file's own definitions come later, and win.
func placeholdersFor(text string) (lines string) {
	var unusable string
	for _, match := range regexp.MustCompile(`\$\(?(\{?)([A-Z0-9_]+)(\}?)`).FindAllStringSubmatch(text, -1) {
		if name := match[2]; name == "_" || match[1] != "" && match[3] == "" { // the shell's own, and ${NAME:-default}
			unusable += name + "=" + placeholder + placeholder + "\n"
		} else {
			lines += name + "=" + placeholder + name + placeholder + "\n"
		}
	}
	return lines + unusable
}

// fillPlaceholders puts in the environment's values, and reports whether all are set.
func fillPlaceholders(v string) (_ string, ok bool) {
	parts := strings.Split(v, placeholder)
	for i := 1; i < len(parts); i += 2 {
		if parts[i], ok = os.LookupEnv(parts[i]); !ok {
			return "", false
		}
	}
	return strings.Join(parts, ""), true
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
