package diag

// WarningCodes returns the codes that a comment can silence.
func WarningCodes() []string {
	return []string{
		"yaml-comment", "punctuation", "unknown-code", "nullable-use", "unreachable", "possible-conflict", "runs-twice",
		"read-before-write", "unread-result", "untrimmed-messages", "secret", "tools-not-run", "tools-not-offered",
		"literal-placeholder", "memory-race", "lost-write", "never-null", "doubled-write", "uninherited-variable",
		"field-removed", "field-widened", "field-required", "field-shortened", "node-removed",
	}
}
