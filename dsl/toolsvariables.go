package dsl

import (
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

// checkScriptVariables warns of a variable that a shell's script reads and will find empty.
func (s *section) checkScriptVariables(words []*syntax.Node) {
	i := scriptIndex(words)
	if i == 0 || !strings.HasSuffix(words[0].Text, "sh") {
		return
	}
	script, given := words[i], s.node.Get("env")
	for _, match := range shellVariable().FindAllStringSubmatch(script.Text, -1) {
		name := match[1]
		isSet := strings.Count(script.Text, name) > strings.Count(script.Text, match[0]) || // it stands bare too, as in NAME=…
			given != nil && (given.Kind != syntax.Map || given.Get(name) != nil)
		if !isSet && !tool.IsInherited(name) && !slices.Contains(strings.Fields(setForScripts), name) {
			s.c.Warnf(script.Pos, "uninherited-variable", "the script reads $%s, which a command does not inherit; pass it with `env: {%[1]s: \"${env.%[1]s}\"}`", name)
			return
		}
	}
}
