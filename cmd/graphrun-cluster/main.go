// Graphrun-cluster is graphrun with workers that Temporal schedules.
package main

import (
	"os"

	"github.com/graphrun/graphrun/internal/app/cli"
	"github.com/graphrun/graphrun/internal/service/temporal"
)

func main() { os.Exit(cli.Main(temporal.Dial)) }
