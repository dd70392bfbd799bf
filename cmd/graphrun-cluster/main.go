// Graphrun-cluster is graphrun with workers that Temporal schedules.
package main

import (
	"os"

	"github.com/graphrun/graphrun/internal/cli"
	"github.com/graphrun/graphrun/internal/temporal"
)

func main() { os.Exit(cli.Main(temporal.Dial)) }
