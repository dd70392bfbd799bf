package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/joho/godotenv"

	"github.com/graphrun/graphrun/internal/textfile"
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
	values, err := godotenv.Unmarshal(definitionsFor(text) + text)
	for name, v := range values {
		if name == "" || strings.HasPrefix(v, "“") || strings.HasPrefix(v, "‘") {
			return nil, false
		}
	}
	return values, err == nil
}

// definitionsFor returns lines that set the variables of the environment which
// text refers to. The parser would put nothing in the place of $HOME.
func definitionsFor(text string) (lines string) {
	os.Expand(text, func(name string) string {
		switch v := os.Getenv(name); {
		case v == "":
		case !strings.ContainsAny(v, "'\r\n") && !strings.HasSuffix(v, `\`):
			lines += name + "='" + v + "'\n"
		case !strings.ContainsAny(v, `"\$`):
			lines += name + `="` + v + "\"\n"
		}
		return ""
	})
	return lines
}
