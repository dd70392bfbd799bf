// Graphrun runs LLM workflows written as YAML graphs.
package main

import (
	"os"

	"github.com/graphrun/graphrun/internal/app/cli"
)

func main() { os.Exit(cli.Main(nil)) }
