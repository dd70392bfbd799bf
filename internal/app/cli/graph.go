package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/graphrun/graphrun/dsl"
	"github.com/graphrun/graphrun/engine"
	"github.com/graphrun/graphrun/internal/app/draw"
)

func (a *app) graphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "graph FLOW",
		Short:   "Draw a flow as Mermaid, DOT, SVG or PNG",
		Example: "  graphrun graph support.yaml\n  graphrun graph support.yaml --thread t1 -o path.png",
	}
	format := cmd.Flags().String("format", "", "`mermaid`, dot, svg or png; by default as the file's extension says, else mermaid")
	output := cmd.Flags().StringP("output", "o", "-", "the `file` to write; - is standard output")
	thread := cmd.Flags().StringP("thread", "t", "", "mark the path of the latest run of the thread with this `id`")
	a.completeFlowAndThread(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		format, err := a.pictureFormat(*format, *output)
		if err != nil {
			return err
		}
		diagram, err := a.diagram(cmd.Context(), args[0], *thread)
		if err != nil {
			return err
		}
		picture, err := diagram.Render(format)
		if err != nil {
			return err
		}
		return a.savePicture(picture, *output, args[0])
	}
	return cmd
}

func (a *app) pictureFormat(format, output string) (string, error) {
	if format == "" {
		switch extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(output), ".")); {
		case slices.Contains(draw.Formats(), extension):
			format = extension
		case extension == "gv":
			format = "dot"
		case extension == "" || extension == "mmd" || extension == "txt":
			format = "mermaid"
		default:
			return "", fmt.Errorf("%s names no format; end it in .mmd, .dot, .svg or .png, or give --format", output)
		}
	}
	if format == "png" && output == "-" && a.stdout.terminal {
		return "", errors.New("a PNG would garble the terminal; name a file with -o")
	}
	return format, oneOf("format", format, draw.Formats()...)
}

func (a *app) diagram(ctx context.Context, path, thread string) (*draw.Diagram, error) {
	flow, err := a.service().Compile(path, nil)
	if err != nil {
		return nil, err
	}
	source, _ := dsl.Load(path) // a pipe gives its text once, and the diagram can do without
	diagram := draw.New(flow.Graph, source.Data)
	if thread == "" {
		return diagram, nil
	}
	now, err := a.threads().Show(ctx, thread, "")
	if err != nil {
		return nil, err
	}
	if now.Flow != flow.Graph.Name {
		return nil, fmt.Errorf("thread %q belongs to flow %q, not %q", thread, now.Flow, flow.Graph.Name)
	}
	history, err := a.threads().History(ctx, thread, engine.HistoryFilter{From: now.Checkpoint, WithoutChanges: true})
	diagram.Mark(history, now)
	return diagram, err
}

func (a *app) savePicture(picture []byte, output, flowPath string) error {
	if output == "-" {
		_, _ = a.stdout.Write(picture) // the stream keeps its error
		return nil
	}
	target, _ := os.Stat(output)
	if flow, err := os.Stat(flowPath); err == nil && os.SameFile(flow, target) {
		return fmt.Errorf("%s is the flow itself; name another file with -o", output)
	}
	return os.WriteFile(output, picture, 0o666)
}
