// Extras writes the man pages and shell completions of the release archives
// into the folder that it is given.
package main

import (
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/graphrun/graphrun/internal/app/cli"
	"github.com/graphrun/graphrun/internal/service/temporal"
)

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "the release, for the foot of each page")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: extras [-version VERSION] FOLDER")
	}
	for _, root := range []*cobra.Command{cli.Commands(nil), cli.Commands(temporal.Dial)} {
		if err := write(root, filepath.Join(flag.Arg(0), root.Name()), *version); err != nil {
			log.Fatal(err)
		}
	}
}

func write(root *cobra.Command, dir, version string) error {
	man, completions := filepath.Join(dir, "man", "man1"), filepath.Join(dir, "completions")
	// Pages of commands that are gone must not stay.
	if err := errors.Join(os.RemoveAll(man), os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	root.DisableAutoGenTag = true
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	name := root.Name()
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Source: strings.TrimSpace(name + " " + version), Manual: "graphrun manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, name+".bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_"+name)),
		root.GenFishCompletionFile(filepath.Join(completions, name+".fish"), true),
		root.GenPowerShellCompletionFileWithDesc(filepath.Join(completions, name+".ps1")),
	)
}
