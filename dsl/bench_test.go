package dsl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graphrun/graphrun/dsl"
)

const ordinaryFlow = `version: 1
state:
  messages: messages
  summary: string
  intent: {type: string, enum: [chat, order], scope: run}
  order: {type: int, nullable: true}
  facts: {type: memories, scope: run}
nodes:
  recall: {type: retrieve, from: memory, into: facts}
  route: {type: llm, prompt: "What does this ask for? ${input}", into: intent}
  which: {type: ask, question: Which order?, into: order, check: answer > 0}
  confirm: {type: reply, text: "Order ${state.order % 1000} is on its way."}
  answer:
    type: llm
    system: |
      You help a shop's customers.
      About this one: ${state.facts}
      So far: ${state.summary}
  remember: {type: extract-memory, kinds: [identity, preference], on_error: continue}
  compact: {type: summarize, when: len(state.messages) > 20}
edges:
  - {from: START, to: [recall, route]}
  - {from: [recall, route], to: which, when: state.intent == "order"}
  - {from: [recall, route], to: answer}
  - {from: which, to: confirm}
  - {from: [answer, confirm], to: [remember, compact]}
`

func BenchmarkCompile(b *testing.B) {
	for _, noWarnings := range []bool{true, false} {
		b.Run(fmt.Sprint("NoWarnings=", noWarnings), func(b *testing.B) {
			for b.Loop() {
				_, err := dsl.Compile(sourceOf(ordinaryFlow), dsl.Options{NoWarnings: noWarnings})
				must(b, err)
			}
		})
	}
}

func BenchmarkCheckThousandFlows(b *testing.B) {
	for b.Loop() {
		for range 1000 {
			if found := check(ordinaryFlow); len(found) > 0 {
				b.Fatal(found)
			}
		}
	}
}

// shapes write the edges of a flow of the nodes n0, n1, ….
var shapes = map[string]func(out *strings.Builder, nodes int){
	"chain": func(out *strings.Builder, nodes int) {
		out.WriteString("  - {from: START, to: n0}\n")
		for i := 1; i < nodes; i++ {
			fmt.Fprintf(out, "  - {from: n%d, to: END, when: state.f%[1]d > 9}\n  - {from: n%[1]d, to: n%d}\n", i-1, i)
		}
	},
	"fan": func(out *strings.Builder, nodes int) {
		fmt.Fprintf(out, "  - {from: START, to: %s}\n  - {from: %[1]s, to: n0}\n", nodeList(1, nodes))
		for i := 1; i < nodes; i++ {
			fmt.Fprintf(out, "  - {from: n%d, to: n0, when: state.f%[1]d > 9}\n  - {from: n%[1]d, to: END}\n", i)
		}
	},
	"joins": func(out *strings.Builder, nodes int) {
		const width = 10
		fmt.Fprintf(out, "  - {from: START, to: %s}\n", nodeList(0, width))
		for i := width; i < nodes; i++ {
			layer := i/width*width - width
			fmt.Fprintf(out, "  - {from: %s, to: n%d}\n", strings.Replace(nodeList(layer, layer+width), fmt.Sprintf("n%d,", i-width), "", 1), i)
		}
	},
	"unknown names": func(out *strings.Builder, nodes int) {
		for i := range nodes {
			fmt.Fprintf(out, "  - {from: m%d, to: k%[1]d, when: state.g%[1]d > run.visits.m%[1]d}\n", i)
		}
	},
}

func nodeList(from, to int) string {
	var out strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&out, "n%d,", i)
	}
	return "[" + out.String() + "]"
}

func largeFlow(shape string, nodes int) string {
	var out strings.Builder
	out.WriteString("version: 1\nstate:\n")
	for i := range nodes {
		fmt.Fprintf(&out, "  f%d: {type: int, scope: run}\n", i)
	}
	out.WriteString("nodes:\n")
	for i := range nodes {
		fmt.Fprintf(&out, "  n%d: {type: set, update: {f%[1]d: '${run.step + 1}'}}\n", i)
	}
	out.WriteString("edges:\n")
	shapes[shape](&out, nodes)
	return out.String()
}

func BenchmarkCheckLargeFlow(b *testing.B) {
	for _, shape := range []string{"chain", "fan", "joins", "unknown names"} {
		for _, nodes := range []int{500, 5000} {
			b.Run(fmt.Sprint(shape, "/", nodes), func(b *testing.B) {
				flow := largeFlow(shape, nodes)
				for b.Loop() {
					if found := check(flow); (len(found) > 0) != (shape == "unknown names") {
						b.Fatal(found[:min(len(found), 3)])
					}
				}
			})
		}
	}
}

func TestFindingsAreCutOffAtAThousand(t *testing.T) {
	found := check(largeFlow("unknown names", 400))
	if len(found) != 1001 || found[1000].Code != "limit" {
		t.Errorf("%d findings, the last %v", len(found), found[len(found)-1])
	}
}

func TestTooManyExpressionsAreRefusedOnce(t *testing.T) {
	text := strings.Repeat("${input}", 100_001)
	found := check(completed("nodes:\n  a: {type: reply, text: '" + text + "'}\n  b: {type: set, when: input == ''}\n"))
	if len(found) != 1 || found[0].Code != "limit" {
		t.Errorf("%.300v", found)
	}
}
