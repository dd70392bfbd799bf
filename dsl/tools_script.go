package dsl

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/graphrun/graphrun/internal/connect/tool"
	"github.com/graphrun/graphrun/internal/lang/syntax"
)

var shellVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(?:\$\{)?([A-Z][A-Z0-9_]{2,})\b`) })

// setForScripts are the variables that a shell, or graphrun, sets itself.
const setForScripts = "GRAPHRUN_IDEMPOTENCY_KEY RANDOM SECONDS PPID UID EUID IFS OLDPWD LINENO HOSTNAME REPLY OPTARG OPTIND PIPESTATUS BASHPID BASH_REMATCH"

// checkScriptVariables warns of a variable that a shell script reads and that will be
// empty.
func checkScriptVariables(t toolCompiler, words []*syntax.Node) {
	i := scriptIndex(words)
	if i == 0 || !strings.HasSuffix(words[0].Text, "sh") {
		return
	}
	script, given := words[i], t.node.Get("env")
	for _, match := range shellVariable().FindAllStringSubmatch(script.Text, -1) {
		name := match[1]
		isSet := strings.Count(script.Text, name) > strings.Count(script.Text, match[0]) || // it also appears without $, as in NAME=…
			given != nil && (given.Kind != syntax.Map || given.Get(name) != nil)
		if !isSet && !tool.IsInherited(name) && !slices.Contains(strings.Fields(setForScripts), name) {
			t.c.Warnf(script.Pos, "uninherited-variable", "the script reads $%s, which a command does not inherit; pass it with `env: {%[1]s: \"${env.%[1]s}\"}`", name)
			return
		}
	}
}

// scriptIndex returns which word a shell or an interpreter would run as code, or 0.
func scriptIndex(words []*syntax.Node) int {
	letters := "" // those of the options that take code, once an interpreter is named
	for i, w := range words[:len(words)-1] {
		text := strings.ToLower(w.Text)
		isOption := len(text) > 1 && (text[0] == '-' || text == "/c")
		switch {
		case letters == "":
			letters = codeOptions(text)
		case !isOption && strings.Contains(text, "."):
			return 0 // a script's file, and what follows are its own arguments
		case text == "-command" || text == "--eval" || (isOption && text[1] != '-' && strings.ContainsAny(text[len(text)-1:], letters)):
			return i + 1
		}
	}
	return 0
}

func codeOptions(program string) string {
	switch strings.TrimRight(strings.TrimSuffix(filepath.Base(program), ".exe"), ".0123456789") {
	case "sh", "bash", "dash", "zsh", "ksh", "fish", "cmd", "powershell", "pwsh", "python":
		return "c"
	case "node", "perl", "ruby":
		return "e"
	default:
		return ""
	}
}
